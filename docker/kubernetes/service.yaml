apiVersion: v1
kind: Service
metadata:
  name: tilecast
spec:
  # Headless, so that clients see every replica. A cluster IP would tie each client to one.
  clusterIP: None
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
