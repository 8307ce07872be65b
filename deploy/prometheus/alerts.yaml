# Each alert is named for a kind of trouble that the dashboard and `evenkeel status` show, and reads what they read.
# "critical" means that calls fail, or that new endpoints no longer reach clients.
# No rule depends on a job's name. Each runbook_url is a path in the repository and the archive: put your own
# address before it.
groups:
  - name: evenkeel
    rules:
      - alert: EvenkeelNoWorker
        expr: absent(evenkeel_services_owned)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: 'No Evenkeel worker answers a scrape.'
          runbook_url: docs/operate/runbook.md#evenkeelnoworker

      - alert: EvenkeelProcessDown
        expr: up == 0 and on (job, instance) max_over_time(evenkeel_store_up[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} does not answer a scrape.'
          runbook_url: docs/operate/runbook.md#evenkeelprocessdown

      - alert: EvenkeelStoreUnreachable
        expr: evenkeel_store_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} cannot read the routing DB.'
          runbook_url: docs/operate/runbook.md#evenkeelstoreunreachable

      - alert: EvenkeelStoreNeedsCare
        expr: max by (job, kind) (evenkeel_store_warning) == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The routing DB answers, but needs care: {{ $labels.kind }}.'
          runbook_url: docs/operate/runbook.md#evenkeelstoreneedscare

      - alert: EvenkeelTableNotStored
        expr: max by (job, service) (evenkeel_table_delay_seconds) > 60
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'The routing table of {{ $labels.service }} has waited {{ $value | humanizeDuration }} to be stored.'
          runbook_url: docs/operate/runbook.md#evenkeeltablenotstored

      - alert: EvenkeelStoredValueUnreadable
        expr: sum by (job, instance) (increase(evenkeel_store_unreadable_total[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot decode a value in the routing DB.'
          runbook_url: docs/operate/runbook.md#evenkeelstoredvalueunreadable

      - alert: EvenkeelOwnershipFlapping
        expr: |
          sum by (job, instance) (
            increase(evenkeel_store_registrations_lost_total[15m])
            + increase(evenkeel_store_registrations_displaced_total[15m])
          ) > 3
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} keeps losing its registration.'
          runbook_url: docs/operate/runbook.md#evenkeelownershipflapping

      - alert: EvenkeelOutage
        expr: max by (job, service) (evenkeel_trouble{kind="outage"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: 'Nearly all calls to {{ $labels.service }} fail.'
          runbook_url: docs/operate/runbook.md#evenkeeloutage

      - alert: EvenkeelEndpointsFailing
        expr: max by (job, service) (evenkeel_trouble{kind="endpoints_failing"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} of the endpoints of {{ $labels.service }} fail more requests than the rest.'
          runbook_url: docs/operate/runbook.md#evenkeelendpointsfailing

      - alert: EvenkeelServiceEmpty
        expr: max by (job, service) (evenkeel_trouble{kind="service_empty"}) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.service }} has no endpoint in rotation.'
          runbook_url: docs/operate/runbook.md#evenkeelserviceempty

      - alert: EvenkeelWeightsFrozen
        expr: max by (job, service) (evenkeel_trouble{kind="weights_frozen"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The weights of {{ $labels.service }} do not follow its load.'
          runbook_url: docs/operate/runbook.md#evenkeelweightsfrozen

      - alert: EvenkeelEndpointsSuspect
        expr: max by (job, service) (evenkeel_trouble{kind="endpoints_suspect"}) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: 'The load of {{ $value }} of the endpoints of {{ $labels.service }} is not believed.'
          runbook_url: docs/operate/runbook.md#evenkeelendpointssuspect

      - alert: EvenkeelImbalanced
        expr: max by (job, service) (evenkeel_max_over_avg unless evenkeel_idle == 1) > 1.25
        for: 30m
        labels: {severity: info}
        annotations:
          summary: 'The busiest endpoint of {{ $labels.service }} has {{ $value | printf "%.2f" }} times the mean load.'
          runbook_url: docs/operate/runbook.md#evenkeelimbalanced

      # No trouble stands for this one, since nothing is wrong yet. `evenkeel capacity` and the service's page show it.
      - alert: EvenkeelTooFewEndpoints
        expr: max by (job, service) (evenkeel_endpoints_needed_now - evenkeel_endpoints) > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: '{{ $labels.service }} needs {{ $value }} more endpoints for its present demand.'
          runbook_url: docs/operate/runbook.md#evenkeeltoofewendpoints

      # Reports that cannot be delivered are replaced by newer ones before they expire, so they do not count as dropped.
      - alert: EvenkeelOwnerUnreachable
        expr: rate(evenkeel_proxy_delivery_failures_total[2m]) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot deliver reports to a worker.'
          runbook_url: docs/operate/runbook.md#evenkeelownerunreachable

      - alert: EvenkeelReportsDropped
        expr: sum by (job, instance, reason) (rate(evenkeel_proxy_dropped_total{reason!="replaced"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} drops reports ({{ $labels.reason }}).'
          runbook_url: docs/operate/runbook.md#evenkeelreportsdropped

      - alert: EvenkeelClientsRefuse
        expr: sum by (job) (evenkeel_xds_streams_refusing) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $value }} xDS streams refuse what they are sent.'
          runbook_url: docs/operate/runbook.md#evenkeelclientsrefuse

      - alert: EvenkeelWorkerBehind
        expr: evenkeel_xds_streams_waiting > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} has older tables than {{ $value }} of its clients.'
          runbook_url: docs/operate/runbook.md#evenkeelworkerbehind

      - alert: EvenkeelSlowDelivery
        expr: histogram_quantile(0.9, sum by (job, instance, le) (rate(evenkeel_xds_ack_time_seconds_bucket[5m]))) > 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: 'A tenth of the changes on {{ $labels.instance }} take over 2 s to be acknowledged.'
          runbook_url: docs/operate/runbook.md#evenkeelslowdelivery

      - alert: EvenkeelFileRefused
        expr: max by (job, service) (evenkeel_trouble{kind="file_refused"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ if $labels.service }}The newest file of {{ $labels.service }}{{ else }}A service file{{ end }} was refused.'
          runbook_url: docs/operate/runbook.md#evenkeelfilerefused

      - alert: EvenkeelAggregatorFailing
        expr: evenkeel_config_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} fails at its duty: {{ $labels.duty }}.'
          runbook_url: docs/operate/runbook.md#evenkeelaggregatorfailing

      - alert: EvenkeelKubernetesUnwatched
        expr: evenkeel_kubernetes_watches_down > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: '{{ $labels.instance }} does not hear of changed pods in {{ $labels.scope }}.'
          runbook_url: docs/operate/runbook.md#evenkeelkubernetesunwatched

      - alert: EvenkeelDatacenterUnreachable
        expr: evenkeel_peer_unreachable == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot reach datacenter {{ $labels.datacenter }}.'
          runbook_url: docs/operate/runbook.md#evenkeeldatacenterunreachable

      - alert: EvenkeelCredentialsNotReloaded
        expr: rate(evenkeel_credentials_reload_failures_total[5m]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: '{{ $labels.instance }} cannot load a changed certificate, token or access file.'
          runbook_url: docs/operate/runbook.md#evenkeelcredentialsnotreloaded

      # Every kind that has no alert of its own, those of later releases included. Deleting a file is no cause for one.
      - alert: EvenkeelTrouble
        expr: max by (job, service, kind, severity) (evenkeel_trouble{severity!="notice", kind!~"file_gone|outage|endpoints_failing|table_not_stored|service_empty|weights_frozen|endpoints_suspect|imbalanced|clients_refuse|file_refused|no_worker|worker_behind|store_unreachable|store_needs_care|stored_value_unreadable|aggregator_failing|owner_unreachable|ownership_flapping|reports_dropped|kubernetes_unwatched|datacenter_unreachable|credentials_not_reloaded"}) > 0
        for: 10m
        annotations:
          summary: '{{ or $labels.service "Evenkeel" }} is in trouble: {{ $labels.kind }}.'
          runbook_url: docs/operate/runbook.md#evenkeeltrouble
