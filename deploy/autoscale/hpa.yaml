# Scales a Deployment on its mean CPU, at the higher target that a level fleet allows. It needs the Prometheus adapter, with the
# rule in prometheus-adapter.yaml. docs/operate/autoscale.md explains each choice.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: cart
  namespace: default
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: cart}
  minReplicas: 3
  maxReplicas: 100
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          # The safe target from `evenkeel capacity cart.default`, divided by 1.1, since the HPA lets the mean run a tenth over.
          # If the pods have CPU limits, multiply by limit / request.
          averageUtilization: 60
    # This one never asks for a pod. While it cannot be read, the HPA adds pods and removes none.
    - type: External
      external:
        metric:
          name: evenkeel_endpoints_needed
          selector:
            matchLabels: {service: cart.default}
        target: {type: AverageValue, averageValue: 1M}
  behavior:
    scaleDown:
      # After a gap in a metric the stabilization window is empty, and the first figure would be obeyed in full.
      policies: [{type: Percent, value: 10, periodSeconds: 60}]
