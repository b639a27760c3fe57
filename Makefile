GO      ?= go
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD    = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build demo test test-portable test-deploy lint generate dist clean

build:
	$(BUILD) -o bin/ ./cmd/hetvec

demo: build
	bin/hetvec generate --out out/graph --authors 5000 --overwrite
	bin/hetvec train out/graph --out out/result --overwrite
	bin/hetvec eval classify out/result --labels out/graph/labels/author.tsv
	bin/hetvec similar out/result venue:databases-1 --top 5

test:
	$(GO) test ./...

test-portable:
	$(GO) test -tags purego ./internal/kernel ./internal/model/skipgram

# Needs kube-apiserver, kube-controller-manager, etcd, helm, kubectl, prometheus and promtool.
test-deploy:
	$(GO) test -tags deploy -count=1 ./deploy/...

lint:
	$(GO) vet ./...
	golangci-lint run

generate:
	$(GO) generate ./...

dist:
	rm -rf dist
	set -e; for target in $(TARGETS); do \
		name=hetvec-$(VERSION)-$${target%/*}-$${target#*/}; \
		GOOS=$${target%/*} GOARCH=$${target#*/} $(BUILD) -o dist/$$name/ ./cmd/hetvec; \
		cp -R LICENSE README.md docs dist/$$name; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done

clean:
	rm -rf bin dist out
