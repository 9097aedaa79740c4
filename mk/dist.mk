PLATFORMS ?= linux-amd64 linux-arm64 linux-armv6 darwin-amd64 darwin-arm64 windows-amd64
DIST_BINARIES := bin/release
RELEASE_VENV := $(TOOLS)/release-venv
RELEASE_READY := $(RELEASE_VENV)/installed-$(firstword $(shell cksum release/requirements.txt))

.PHONY: dist
dist: $(RELEASE_READY)
	rm -rf dist $(DIST_BINARIES)
	$(RELEASE_VENV)/bin/python release/pack.py --binaries $(DIST_BINARIES) --output dist $(PLATFORMS)
	$(MAKE) pack-openclaw BINARIES="$$(echo $(DIST_BINARIES)/radio-*)" \
		OPENCLAW_PLUGIN="$(OPENCLAW_PLUGIN) $(DIST_BINARIES)/THIRD-PARTY-NOTICES"
	cd dist && shasum --algorithm 256 radio* > SHA256SUMS

test-python: $(RELEASE_READY)
$(RELEASE_READY):
	$(PYTHON) -m venv $(RELEASE_VENV)
	$(RELEASE_VENV)/bin/pip install --quiet --requirement release/requirements.txt
	touch $@
