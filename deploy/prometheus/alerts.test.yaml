# promtool test rules alerts.test.yaml
rule_files: [alerts.yaml]
evaluation_interval: 1m

tests:
  - name: lasting trouble fires its alert
    interval: 1m
    input_series:
      - {series: 'up{job="a", instance="gone"}', values: 1 0x40}
      - {series: 'evenkeel_store_up{job="a", instance="gone"}', values: 1 stale}
      - {series: 'evenkeel_store_up{job="a", instance="w"}', values: 0x40}
      - {series: 'evenkeel_store_warning{job="a", instance="w", kind="short_of_space"}', values: 1x40}
      - {series: 'evenkeel_table_delay_seconds{job="a", instance="w", service="cart"}', values: 0+60x40}
      - {series: 'evenkeel_store_unreadable_total{job="a", instance="w", directory="tables"}', values: 0 1x40}
      - {series: 'evenkeel_store_registrations_lost_total{job="a", instance="w", directory="workers"}', values: 0x40}
      - {series: 'evenkeel_store_registrations_displaced_total{job="a", instance="w", directory="workers"}', values: 0+1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="outage", severity="critical"}', values: 1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="endpoints_failing", severity="warning"}', values: 1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="no_figures", severity="warning"}', values: 1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="service_empty", severity="warning"}', values: 1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="endpoints_suspect", severity="warning"}', values: 1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="weights_frozen", severity="warning"}', values: 1x40}
      - {series: 'evenkeel_max_over_avg{job="a", instance="w", service="cart"}', values: 1.4x40}
      - {series: 'evenkeel_endpoints{job="a", instance="w", service="cart"}', values: 10x40}
      - {series: 'evenkeel_endpoints_needed_now{job="a", instance="w", service="cart"}', values: 12x40}
      - {series: 'evenkeel_proxy_delivery_failures_total{job="a", instance="w"}', values: 0+60x40}
      - {series: 'evenkeel_proxy_dropped_total{job="a", instance="w", reason="expired"}', values: 0+5x40}
      - {series: 'evenkeel_xds_streams_refusing{job="a", instance="w"}', values: 2x40}
      - {series: 'evenkeel_xds_streams_waiting{job="a", instance="w"}', values: 2x40}
      - {series: 'evenkeel_xds_ack_time_seconds_bucket{job="a", instance="w", le="1.0"}', values: 0+50x40}
      - {series: 'evenkeel_xds_ack_time_seconds_bucket{job="a", instance="w", le="5.0"}', values: 0+100x40}
      - {series: 'evenkeel_xds_ack_time_seconds_bucket{job="a", instance="w", le="+Inf"}', values: 0+100x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="file_refused", severity="warning"}', values: 1x40}
      - {series: 'evenkeel_config_failing{job="a", instance="w", duty="store"}', values: 1x40}
      - {series: 'evenkeel_kubernetes_watches_down{job="a", instance="w", scope="*"}', values: 3x40}
      - {series: 'evenkeel_peer_unreachable{job="a", instance="w", datacenter="west"}', values: 1x40}
      - {series: 'evenkeel_credentials_reload_failures_total{job="a", instance="w"}', values: 0+60x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="EvenkeelNoWorker"}', value: 1}
          - {labels: '{alertname="EvenkeelProcessDown"}', value: 1}
          - {labels: '{alertname="EvenkeelStoreUnreachable"}', value: 1}
          - {labels: '{alertname="EvenkeelStoreNeedsCare"}', value: 1}
          - {labels: '{alertname="EvenkeelTableNotStored"}', value: 1}
          - {labels: '{alertname="EvenkeelStoredValueUnreadable"}', value: 1}
          - {labels: '{alertname="EvenkeelOwnershipFlapping"}', value: 1}
          - {labels: '{alertname="EvenkeelOutage"}', value: 1}
          - {labels: '{alertname="EvenkeelEndpointsFailing"}', value: 1}
          - {labels: '{alertname="EvenkeelTrouble"}', value: 1}
          - {labels: '{alertname="EvenkeelServiceEmpty"}', value: 1}
          - {labels: '{alertname="EvenkeelWeightsFrozen"}', value: 1}
          - {labels: '{alertname="EvenkeelEndpointsSuspect"}', value: 1}
          - {labels: '{alertname="EvenkeelImbalanced"}', value: 1}
          - {labels: '{alertname="EvenkeelTooFewEndpoints"}', value: 1}
          - {labels: '{alertname="EvenkeelOwnerUnreachable"}', value: 1}
          - {labels: '{alertname="EvenkeelReportsDropped"}', value: 1}
          - {labels: '{alertname="EvenkeelClientsRefuse"}', value: 1}
          - {labels: '{alertname="EvenkeelWorkerBehind"}', value: 1}
          - {labels: '{alertname="EvenkeelSlowDelivery"}', value: 1}
          - {labels: '{alertname="EvenkeelFileRefused"}', value: 1}
          - {labels: '{alertname="EvenkeelAggregatorFailing"}', value: 1}
          - {labels: '{alertname="EvenkeelKubernetesUnwatched"}', value: 1}
          - {labels: '{alertname="EvenkeelDatacenterUnreachable"}', value: 1}
          - {labels: '{alertname="EvenkeelCredentialsNotReloaded"}', value: 1}

  - name: an ordinary day, with a restart and a rollout in it, fires nothing
    interval: 1m
    input_series:
      - {series: 'up{job="other", instance="not-ours"}', values: 0x40}
      - {series: 'up{job="a", instance="w"}', values: 1x10 0 0 1x28}
      - {series: 'evenkeel_store_up{job="a", instance="w"}', values: 1x10 stale _ 0 1x27}
      - {series: 'evenkeel_table_delay_seconds{job="a", instance="w", service="cart"}', values: 0x12 70 0x27}
      - {series: 'evenkeel_store_unreadable_total{job="a", instance="w", directory="tables"}', values: 0x40}
      - {series: 'evenkeel_store_registrations_lost_total{job="a", instance="w", directory="workers"}', values: 0x12 1x28}
      - {series: 'evenkeel_store_registrations_displaced_total{job="a", instance="w", directory="workers"}', values: 0x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="service_empty", severity="warning"}', values: 1 1 stale}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="no_aggregator", severity="notice"}', values: 1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="file_gone", severity="warning"}', values: 1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", kind="outage", severity="critical"}', values: 0x40}
      - {series: 'evenkeel_max_over_avg{job="a", instance="w", service="night"}', values: 3x40}
      - {series: 'evenkeel_idle{job="a", instance="w", service="night"}', values: 1x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="endpoints_suspect", severity="warning"}', values: _x12 1x4 stale}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="weights_frozen", severity="warning"}', values: _x12 1 1 stale}
      - {series: 'evenkeel_max_over_avg{job="a", instance="w", service="cart"}', values: 1.6x10 1.02x30}
      - {series: 'evenkeel_max_over_avg{job="a", instance="w", service="no-reports"}', values: NaN+0x40}
      - {series: 'evenkeel_proxy_delivery_failures_total{job="a", instance="w"}', values: 0x12 9x28}
      - {series: 'evenkeel_proxy_dropped_total{job="a", instance="w", reason="replaced"}', values: 0+5x40}
      - {series: 'evenkeel_proxy_dropped_total{job="a", instance="w", reason="expired"}', values: 0x12 90x28}
      - {series: 'evenkeel_endpoints{job="a", instance="w", service="cart"}', values: 10x5 12x34}
      - {series: 'evenkeel_endpoints_needed_now{job="a", instance="w", service="cart"}', values: 12x40}
      - {series: 'evenkeel_xds_streams_refusing{job="a", instance="w"}', values: 0x40}
      - {series: 'evenkeel_xds_streams_waiting{job="a", instance="w"}', values: 0x12 50 0x27}
      - {series: 'evenkeel_xds_ack_time_seconds_bucket{job="a", instance="w", le="1.0"}', values: 0+95x40}
      - {series: 'evenkeel_xds_ack_time_seconds_bucket{job="a", instance="w", le="5.0"}', values: 0+100x40}
      - {series: 'evenkeel_xds_ack_time_seconds_bucket{job="a", instance="w", le="+Inf"}', values: 0+100x40}
      - {series: 'evenkeel_trouble{job="a", instance="w", service="cart", kind="file_refused", severity="warning"}', values: 1x5 stale}
      - {series: 'evenkeel_config_failing{job="a", instance="w", duty="store"}', values: 0x12 1 0x27}
      - {series: 'evenkeel_kubernetes_watches_down{job="a", instance="w", scope="*"}', values: 0x12 3 0x27}
      - {series: 'evenkeel_peer_unreachable{job="a", instance="w", datacenter="west"}', values: 0x12 1 0x27}
      - {series: 'evenkeel_credentials_reload_failures_total{job="a", instance="w"}', values: 0x12 1x28}
      - {series: 'evenkeel_services_owned{job="a", instance="w"}', values: 3x10 stale _ 3x28}
    promql_expr_test:
      - expr: count_over_time(ALERTS{alertstate="firing"}[40m])
        eval_time: 40m
        exp_samples: []

  - name: a change of owner does not restart the wait
    interval: 1m
    input_series:
      - {series: 'evenkeel_max_over_avg{job="a", instance="w1", service="cart"}', values: 1.4x15 stale}
      - {series: 'evenkeel_max_over_avg{job="a", instance="w2", service="cart"}', values: _x15 1.4x20}
    alert_rule_test:
      - alertname: EvenkeelImbalanced
        eval_time: 31m
        exp_alerts:
          - exp_labels: {job: a, service: cart, severity: info}
            exp_annotations:
              summary: The busiest endpoint of cart has 1.40 times the mean load.
              runbook_url: docs/operate/runbook.md#evenkeelimbalanced
