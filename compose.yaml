# A server with two workers, on the sample logs. It publishes its port on this machine's loopback alone.
#
#   export LEEWAY_CLUSTER_SECRET=$(openssl rand -hex 16)
#   export PASSWORD_HASH=$(leeway hash-password)
#   docker compose up --build --detach
#   leeway query --server grpc://127.0.0.1:50051 --user admin
x-leeway: &leeway
  build: .
  volumes: ["${DATA:-./examples/logs}:/data:ro"]

x-environment: &environment
  LEEWAY_CLUSTER_SECRET: ${LEEWAY_CLUSTER_SECRET:?}
  # Traffic stays on the containers' own network. Use TLS for any other.
  LEEWAY_ALLOW_PLAINTEXT: "true"

services:
  worker:
    <<: *leeway
    command: worker --data /data --listen 0.0.0.0:50052
    environment: *environment
    deploy: { replicas: 2 }

  server:
    <<: *leeway
    command: serve --data /data --listen 0.0.0.0:50051 --workers dns://worker:50052
    environment:
      <<: *environment
      LEEWAY_USERS: '{ admin = { password_hash = "${PASSWORD_HASH:?}", read = ["*"] } }'
    ports: ["127.0.0.1:50051:50051"]
    depends_on: [worker]
