package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"radio-dm-gateway/internal/recording"
	"radio-dm-gateway/internal/sim"
)

func (c *simMeshCommand) replay(ctx context.Context, parent *simCommand) error {
	if inRange := c.Speed >= 0.1 && c.Speed <= 1e6; !inRange {
		return fmt.Errorf("--speed %g is not between 0.1 and 1000000", c.Speed)
	}
	if c.Preset != "clean" || c.People != 1 || c.Nodes != 0 || c.Firmware != "" || c.Walk {
		return errors.New("a recording brings its own mesh: leave out --preset, --people, --nodes, --firmware and --walk")
	}
	recorded, err := recording.Load(c.Replay)
	if err != nil {
		return err
	}
	mesh, err := sim.New(sim.Options{Radio: recorded.Radio, Seed: c.Seed})
	if err != nil {
		return err
	}
	defer mesh.Close()
	mesh.People[0].SetAway(true)
	mesh.Base.Become(recorded.Opening)
	radios, err := c.listen(mesh.Base)
	if err != nil {
		return err
	}
	base := radios[0]
	parent.print(simEvent{Event: "radio", simRadio: base}, "base    %s  %s", base.ID, base.URL)
	parent.print(simEvent{Event: "ready"}, "The recording plays when a client connects, and takes %v. Ctrl-C stops the radio.",
		time.Duration(float64(recorded.Length())/c.Speed).Round(time.Second))
	if mesh.Base.Replay(ctx, recorded.Heard, c.Speed) == nil {
		parent.print(simEvent{Event: "ended"}, "The recording has ended.")
	}
	<-ctx.Done()
	return nil
}
