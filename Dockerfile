# The last stage is the Action; `docker build --target bot .` builds the App's server.
# Each fetches and compiles only the modules that its own program imports.

ARG GO_IMAGE=golang:1.26

FROM ${GO_IMAGE} AS source
ENV CGO_ENABLED=0 GOFLAGS="-trimpath -buildvcs=false"
WORKDIR /src
COPY . .

FROM source AS build-bot
RUN go build -ldflags="-s -w" -o /out/bot ./cmd/bot && mkdir /out/data

FROM scratch AS bot
COPY --from=source /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build-bot /out/bot /stateward-bot
COPY --from=build-bot --chown=65532:65532 /out/data /data
USER 65532:65532
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/stateward-bot"]

FROM source AS build-action
# Every job pulls this image and then mostly waits for GitHub, so it gives up inlining for a seventh of its size.
RUN go build -gcflags=all=-l -ldflags="-s -w" -o /out/action ./cmd/action

# The runner needs root and its own working directory, and a shell would drop INPUT_FAIL-ON.
FROM scratch AS action
COPY --from=source /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build-action /out/action /stateward-action
ENTRYPOINT ["/stateward-action"]
