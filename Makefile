# Tools that the tests and linters need are installed here, on first use.
TOOLS ?= $(CURDIR)/.tools
GOLANGCI := $(TOOLS)/bin/golangci-lint

.PHONY: build test test-go lint lint-go
build:
	CGO_ENABLED=0 go build -trimpath -o bin/ ./cmd/radio-dm-gateway

test: test-go
test-go:
	go test -race ./...

lint: lint-go
lint-go: $(GOLANGCI)
	$(GOLANGCI) run ./...

$(GOLANGCI):
	GOBIN=$(TOOLS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

include $(wildcard mk/*.mk)
