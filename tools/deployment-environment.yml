# The programs that `./dev deployment` requires, besides PostgreSQL.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - docker-compose=5.5.1
  - etcd=3.4.16
  - kubernetes-client=1.34.3
  - kubernetes-server=1.34.3
  - nginx=1.31.1
