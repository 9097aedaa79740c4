package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"radio-dm-gateway/internal/owner/demo"
	"radio-dm-gateway/internal/sim"
)

type demoCommand struct {
	Delivery string `default:"confirmed" enum:"timed,confirmed" help:"How the gateway delivers: ${enum}."`
	Radio    string `default:"meshtastic" enum:"meshtastic,meshcore" help:"The family of radios: ${enum}."`
	Preset   string `default:"clean" help:"The path: clean, long-fast, lossy, lossy-relay, far, slow, fading, busy or away."`
}

func (*demoCommand) Help() string {
	return `You are the person in the field. The gateway is the real one; the mesh is simulated and the agent is a stand-in. With piped input, the answers alone go to stdout.

Examples:

  radio-dm-gateway demo --preset lossy-relay
  echo hello | radio-dm-gateway demo`
}

func (c *demoCommand) Run(ctx context.Context) error {
	preset, err := sim.PresetNamed(c.Preset)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// A closed terminal or pipe must not skip the cleaning up.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGPIPE)
	defer stop()
	return demo.Run(ctx, demo.Options{Binary: self, Radio: c.Radio, Preset: preset, Delivery: c.Delivery})
}
