apiVersion: apps/v1
kind: Deployment
metadata:
  name: tilecast
spec: # The autoscaler sets `replicas`.
  # Cluster DNS caches addresses for 30 seconds, so a rollout must not replace pods faster.
  minReadySeconds: 30
  strategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would be TILECAST_ variables, which are the server's flags.
      terminationGracePeriodSeconds: 30 # More than the drain delay and the grace period.
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: tilecast
      containers:
        - name: tilecast
          image: tilecast
          env:
            - name: TILECAST_REGISTRY
              valueFrom:
                secretKeyRef: {name: tilecast-registry, key: url}
            - {name: TILECAST_TLS_CERT, value: /run/secrets/tilecast/tls.crt}
            - {name: TILECAST_TLS_KEY, value: /run/secrets/tilecast/tls.key}
            - {name: TILECAST_TOKENS, value: /run/secrets/tilecast/tokens}
            - {name: TILECAST_HEALTH_LISTEN, value: "0.0.0.0:50052"}
            - {name: TILECAST_METRICS_LISTEN, value: "0.0.0.0:9090"}
            - {name: TILECAST_LOG_FORMAT, value: json}
            - {name: TILECAST_MAX_CONNECTION_AGE, value: 5m}
            - {name: TILECAST_DRAIN_DELAY, value: 5s}
            - {name: TILECAST_GRACE_PERIOD, value: 20s}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            grpc: {port: 50052}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            grpc: {port: 50052}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            grpc: {port: 50052}
            timeoutSeconds: 5
          resources:
            # The memory budget is half of the limit. A CPU limit would only add pauses.
            requests: {cpu: "1", memory: 1Gi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            # The whole directory, not subPath, so that renewed files reach the running server.
            - {name: secrets, mountPath: /run/secrets/tilecast, readOnly: true}
      volumes:
        - name: secrets
          projected:
            defaultMode: 0440
            sources:
              - secret: {name: tilecast-tls}
              - secret: {name: tilecast-tokens}
