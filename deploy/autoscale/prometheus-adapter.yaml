# A rule for the Prometheus adapter's --config. In its Helm chart, the list goes under rules.external.
externalRules:
  - seriesQuery: evenkeel_endpoints_needed
    # The series is in the workers' namespace, not in the HPA's.
    resources: {namespaced: false}
    # Empty unless the figure is fresh, and neither its worker nor its service is in critical trouble. Two workers may have it
    # while the owner changes, and the HPA would add them up.
    metricsQuery: |
      max(
        evenkeel_endpoints_needed{<<.LabelMatchers>>} > 0
        and timestamp(evenkeel_endpoints_needed{<<.LabelMatchers>>}) > time() - 90
        unless on (instance) evenkeel_trouble{severity="critical", service=""} > 0
        unless on (service) evenkeel_trouble{severity="critical"} > 0
      )
