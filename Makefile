GO      ?= go
PYTHON  ?= python3
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD    = CGO_ENABLED=0 $(GO) build -trimpath -ldflags '-s -w -X main.version=$(VERSION)'
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build demo test test-kernels test-race test-faults test-deploy lint generate bench scaling dist clean

build:
	$(BUILD) -o bin/ ./cmd/hetvec

demo: build
	bin/hetvec generate --out out/graph --authors 5000 --overwrite
	bin/hetvec train out/graph --out out/result --overwrite
	bin/hetvec eval classify out/result --labels out/graph/labels/author.tsv
	bin/hetvec similar out/result venue:databases-1 --top 5

test:
	$(GO) test ./...

# The builds that this machine does not choose by itself. Needs qemu-aarch64.
test-kernels:
	$(GO) test -tags purego ./internal/kernel ./internal/model/skipgram
	GOARCH=arm64 $(GO) vet ./internal/kernel
	GOARCH=arm64 $(GO) test -exec qemu-aarch64 ./internal/kernel ./internal/model/skipgram

# Hogwild races by design, so these packages' tests give each block one thread.
test-race:
	$(GO) test -race ./coordinator ./worker ./paramserver ./metrics ./internal/wire ./internal/membership

# Real processes, on Linux. As root, with iproute2 and nftables, across network namespaces too.
test-faults:
	$(GO) test -tags faults -count=1 -parallel 4 -timeout 20m ./internal/faulttest

# Needs kube-apiserver, kube-controller-manager, etcd, helm, kubectl, prometheus and promtool.
test-deploy:
	$(GO) test -tags deploy -count=1 ./deploy/...

lint:
	$(GO) vet -tags deploy,faults ./...
	golangci-lint run

generate:
	$(GO) generate ./...

# GRAPHS lists PATH:METAPATH:WALKS, and PEER may replace gensim. See docs/benchmarks.md.
bench: build
	$(PYTHON) examples/peers/compare.py --hetvec bin/hetvec $(if $(PEER),--peer '$(PEER)') $(GRAPHS)

# An emulation of 16 machines. Needs Linux, root, iproute2 and two idle cores.
# A host of 0.1 core has no use for the second scheduler thread that Go would give it.
EMULATE = GOMAXPROCS=1 bin/hetvec bench scaling --metapath author-paper-venue-paper-author \
	--workers 1,2,4,8,16 --emulate --time-limit 45m
HEAVY = out/scaling/small --labels out/scaling/small --walks 1000
LIGHT = out/scaling/large --labels out/scaling/large --walks 10
scaling: build
	bin/hetvec generate --out out/scaling/small --authors 2000 --overwrite
	bin/hetvec generate --out out/scaling/large --authors 20000 --overwrite
	$(EMULATE) $(HEAVY) --link 312mbit --to-loss 8 --label '25 GbE, heavy' --out out/scaling/25-heavy
	$(EMULATE) $(HEAVY) --link 125mbit --label '10 GbE, heavy' --out out/scaling/10-heavy
	$(EMULATE) $(LIGHT) --link 312mbit --to-loss 8 --label '25 GbE, light' --out out/scaling/25-light
	$(EMULATE) $(LIGHT) --link 125mbit --label '10 GbE, light' --out out/scaling/10-light
	bin/hetvec bench plot $(addprefix out/scaling/,25-heavy.json 10-heavy.json 25-light.json 10-light.json) --out out/scaling/all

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
