# Narrows the run to one of launch, traffic, strangers, idle and scale.
ONLY ?=

# The data folder is made inside bin/, because the temporary folder may not be on a disk.
.PHONY: bench
bench: build venv
	go run ./tests/bench -binary bin/radio-dm-gateway -python $(VENV)/bin/python -scratch bin -only "$(ONLY)"
