FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y musl-tools && rustup target add "$(uname -m)-unknown-linux-musl"
WORKDIR /src
COPY . .
RUN cargo build --release --locked --target "$(uname -m)-unknown-linux-musl" \
    && cp target/*-musl/release/lisp-agent /lisp-agent

FROM scratch
COPY --from=build /lisp-agent /lisp-agent
WORKDIR /agent/data
# The container is the sandbox, so every door is open. There are no programs to run in it.
ENV AGENT_MEMORY=/agent/data/memory.json AGENT_ALLOW=all
ENTRYPOINT ["/lisp-agent"]
