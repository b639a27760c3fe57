# From the repository's root: docker build -f deploy/Dockerfile -t hetvec .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION=devel
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -X main.version=$VERSION" -o /out/hetvec ./cmd/hetvec
RUN mkdir -p /out/job/result /out/job/checkpoints /out/job/scratch

FROM scratch
COPY --from=build /out/hetvec /usr/local/bin/hetvec
# A new Docker volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /out/job /job
ENV PATH=/usr/local/bin TMPDIR=/job/scratch
WORKDIR /job
USER 65532:65532
ENTRYPOINT ["hetvec"]
