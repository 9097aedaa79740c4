# Narrows the run to one of launch, traffic, strangers, idle, scale, history and share.
ONLY ?=

PROXY := $(TOOLS)/meshcore-proxy/bin/meshcore-proxy
$(PROXY):
	$(PYTHON) -m venv $(TOOLS)/meshcore-proxy
	$(TOOLS)/meshcore-proxy/bin/pip install --quiet meshcore-proxy==0.5.0

# The data folder is made inside bin/, because the temporary folder may not be on a disk.
.PHONY: bench
bench: build venv $(PROXY)
	go run ./tests/bench -binary bin/radio-dm-gateway -python $(VENV)/bin/python -proxy $(dir $(PROXY))python -scratch bin -only "$(ONLY)"

ANSWERS ?= 3000
# The policy was tuned on seeds 1 and 2.
SEED ?= 2027
# Also draws the chart: CHART=docs/delivery.svg.
CHART ?=
# Narrows the grid, as family/row/policy: CELLS='2.7/fades/setup'.
CELLS ?=

.PHONY: bench-delivery
bench-delivery:
	cd tests/delivery && go test -timeout 0 -run 'TestGrid/$(CELLS)' -answers $(ANSWERS) -seed $(SEED) -targets -chart "$(abspath $(CHART))"

DAYS ?= 6
# Prints that day's transcript, with each miss marked. Narrow it with CELLS; FRAMES=true adds every frame.
DAY ?= 0
FRAMES ?= false

.PHONY: bench-day
bench-day:
	cd tests/delivery && go test -timeout 0 -run '^TestDay$$/$(CELLS)' -days $(DAYS) -seed $(SEED) -targets -day $(DAY) -frames=$(FRAMES)
