apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: tilecast
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: tilecast}
  minReplicas: 3
  maxReplicas: 20
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
