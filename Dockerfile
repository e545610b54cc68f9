FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /chela ./cmd/chela
RUN scripts/notices.sh > /NOTICES.txt

# The agent runs commands, so the image has a shell.
FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home chela \
    && install -d -o chela -g chela -m 700 /state
COPY --from=build /chela /usr/local/bin/chela
COPY LICENSE /usr/share/doc/chela/copyright
COPY --from=build /NOTICES.txt /usr/share/doc/chela/

USER 1000:1000
WORKDIR /home/chela
ENV CHELA_STATE_DIR=/state OPENCLAW_GATEWAY_PORT=18789
VOLUME /state
EXPOSE 18789
HEALTHCHECK --start-period=30s \
    CMD ["sh", "-c", "curl -fsS --noproxy '*' http://127.0.0.1:$OPENCLAW_GATEWAY_PORT/healthz"]

# tini reaps what the agent's commands leave behind.
ENTRYPOINT ["tini", "--", "chela"]
CMD ["gateway", "--bind", "lan"]
