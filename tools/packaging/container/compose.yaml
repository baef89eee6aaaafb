# Serves the host's $DIRECTORY to $CLIENTS, who mount HOST:/srv/nfs. See docs/containers.md.
name: shardnfs

services:
  shardnfs:
    image: shardnfs
    build:
      context: ../../..
      dockerfile: tools/packaging/container/Containerfile
      args:
        BASE: ${BASE:-debian:12-slim}
    command:
      - --allow=${CLIENTS:?name who may mount, such as 192.0.2.0/24}
      - --options=${OPTIONS:-rw}
      - --nfs-versions=4
      - /srv/nfs
    ports:
      - "2049:2049"
    volumes:
      - state:/var/lib/shardnfs
      - type: bind
        source: ${DIRECTORY:?name the directory to serve}
        target: /srv/nfs
    restart: unless-stopped

volumes:
  state:
