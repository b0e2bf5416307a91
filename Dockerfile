FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path crates/leeway --root /installed

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /installed/bin/leeway /usr/local/bin/leeway
# --data defaults to the working directory, which would otherwise be the whole image.
WORKDIR /data
USER nobody
ENTRYPOINT ["leeway"]
