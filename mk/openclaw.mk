# The OpenClaw plugin. Its tests need Node 24 and 700 MB, so `make test` leaves them out.
OPENCLAW_PLUGIN := $(wildcard hosts/openclaw/*.js hosts/openclaw/*.json)
OPENCLAW_TARBALL ?= dist/radio-dm-gateway-openclaw.tgz
OPENCLAW_TOOLS := $(abspath $(TOOLS))/openclaw
# Named after the lock file, so a change to it installs again.
OPENCLAW_READY := $(OPENCLAW_TOOLS)/node_modules/installed-$(firstword $(shell cksum tests/openclaw/package-lock.json))
OPENCLAW_NODE := $(abspath $(TOOLS))/node
WITH_NODE := PATH="$(OPENCLAW_NODE)/bin:$$PATH"
OPENCLAW_PYTEST_ARGS ?= tests/openclaw

.PHONY: pack-openclaw openclaw-node test-openclaw lint-openclaw

# BINARIES lists built files, each named radio-dm-gateway-<GOOS>-<GOARCH>, with .exe for Windows.
pack-openclaw:
	$(if $(BINARIES),,$(error Set BINARIES to the binaries to pack))
	$(if $(filter-out $(foreach os,linux darwin windows,radio-dm-gateway-$(os)-%),$(notdir $(BINARIES))),\
		$(error Name each binary radio-dm-gateway-<GOOS>-<GOARCH>))
	mkdir -p "$(dir $(OPENCLAW_TARBALL))"
	stage=$$(mktemp -d) && trap 'rm -r "$$stage"' EXIT && mkdir -p "$$stage/package/bin" && \
		cp $(OPENCLAW_PLUGIN) LICENSE "$$stage/package" && install -m 755 $(BINARIES) "$$stage/package/bin" && \
		COPYFILE_DISABLE=1 tar -czf "$(OPENCLAW_TARBALL)" -C "$$stage" package

openclaw-node:
	@$(WITH_NODE) node --version 2>/dev/null | grep -Eq '^v24\.(1[6-9]|[2-9][0-9])\.' || \
		micromamba create --quiet --yes --prefix "$(OPENCLAW_NODE)" --channel conda-forge nodejs=24.16

# OpenClaw finishes its own installation in a script; those of its dependencies are not needed.
$(OPENCLAW_READY): | openclaw-node
	mkdir -p "$(OPENCLAW_TOOLS)"
	cp $(addprefix tests/openclaw/,.npmrc package.json package-lock.json) "$(OPENCLAW_TOOLS)"
	cd "$(OPENCLAW_TOOLS)" && export $(WITH_NODE) && npm ci && npm rebuild --ignore-scripts=false openclaw
	touch $@

test-python: export PYTEST_ADDOPTS += --ignore=tests/openclaw
test-openclaw: $(OPENCLAW_READY) venv
	$(WITH_NODE) OPENCLAW_UNDER_TEST="$(OPENCLAW_TOOLS)/node_modules/.bin/openclaw" $(VENV)/bin/pytest $(OPENCLAW_PYTEST_ARGS)

# Both tools look for packages above the source, so it is checked in a copy beside them.
lint: lint-openclaw
lint-openclaw: $(OPENCLAW_READY)
	copy=$$(mktemp -d "$(OPENCLAW_TOOLS)/lint.XXXXXX") && trap 'rm -r "$$copy"' EXIT && mkdir "$$copy/plugin" && \
		cp $(OPENCLAW_PLUGIN) "$$copy/plugin" && cp tests/openclaw/*.js tests/openclaw/*.json "$$copy" && \
		cd "$$copy" && export $(WITH_NODE) && ../node_modules/.bin/eslint . && ../node_modules/.bin/tsc
