ANSWERS ?= 3000
SEED ?= 1
# Narrows the grid, as family/row/policy: CELLS='meshtastic/fades/ours'.
CELLS ?=

.PHONY: bench-delivery
bench-delivery:
	cd tests/delivery && go test -timeout 0 -run 'TestGrid/$(CELLS)' -answers $(ANSWERS) -seed $(SEED)
