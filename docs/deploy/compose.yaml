# The API and one Neo4j server. Every port is published on loopback only. See ../deployment.md.
name: claimgraph

services:
  api:
    build:
      context: ../..
      dockerfile: docs/deploy/Dockerfile
    environment:
      CLAIMGRAPH_NEO4J: bolt://neo4j:7687
      CLAIMGRAPH_NEO4J_PASSWORD: ${NEO4J_PASSWORD:?choose a password of at least 8 letters and digits}
      CLAIMGRAPH_SIGNING_KEY: /keys/signing.pem
      CLAIMGRAPH_WORKERS: "2"
    ports:
      - 127.0.0.1:8787:8787
    volumes:
      - backups:/backups
      - keys:/keys
    depends_on:
      neo4j:
        condition: service_healthy
    # The service takes up to 20 seconds to finish its requests.
    stop_grace_period: 30s
    restart: unless-stopped

  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?choose a password of at least 8 letters and digits}
      # The server and its Browser report home unless they are told not to.
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_db_transaction_timeout: 120s
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - graph:/data
    healthcheck:
      test: [CMD-SHELL, 'cypher-shell -u neo4j -p "$${NEO4J_AUTH#neo4j/}" "RETURN 1"']
      interval: 15s
      timeout: 15s
      retries: 8
      start_period: 60s
    stop_grace_period: 60s
    restart: unless-stopped

volumes:
  graph:
  backups:
  keys:
