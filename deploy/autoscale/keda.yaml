# Keeps as many pods as Evenkeel finds that the service needs. Give the service `capacity: {window: 5m}`, or it stays at the size
# of the week's peak. docs/operate/autoscale.md explains each choice.
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata:
  name: cart
  namespace: default
spec:
  scaleTargetRef: {name: cart}
  minReplicaCount: 3
  maxReplicaCount: 100
  # Add no `fallback`: by default it would set its own number of pods while Evenkeel is away, even a lower one.
  triggers:
    - type: prometheus
      metricType: AverageValue
      metadata:
        serverAddress: http://prometheus.monitoring.svc:9090
        # Empty unless the figure is fresh, and neither its worker nor its service is in critical trouble. Two workers may have
        # it while the owner changes, and KEDA takes only one series.
        query: |
          max(
            evenkeel_endpoints_needed{service="cart.default"} > 0
            and timestamp(evenkeel_endpoints_needed{service="cart.default"}) > time() - 90
            unless on (instance) evenkeel_trouble{severity="critical", service=""} > 0
            unless on (service) evenkeel_trouble{severity="critical"} > 0
          )
        # By default KEDA reads an empty result as 0, and would cut the service to its minimum.
        ignoreNullValues: "false"
        # The HPA lets a metric run a tenth over. With 0.91 there are still as many pods as are needed.
        threshold: "0.91"
    # Adds pods while Evenkeel is away or does not know. This is the service's capacity.target; if the pods have CPU limits,
    # multiply it by limit / request.
    - type: cpu
      metricType: Utilization
      metadata: {value: "70"}
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          # After a gap in a metric the stabilization window is empty, and the first figure would be obeyed in full.
          policies: [{type: Percent, value: 10, periodSeconds: 60}]
