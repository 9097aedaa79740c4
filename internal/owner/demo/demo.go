// Package demo puts the user at the far end of a simulated mesh, with the real
// gateway at the base and a stand-in for the agent.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/internal/sim/chat"
	"radio-dm-gateway/rpc"
)

// Options chooses what to demonstrate.
type Options struct {
	// Binary is the program whose serve is run.
	Binary   string
	Radio    string
	Preset   sim.Preset
	Delivery string
}

// demo's fields, but for events, belong to the goroutine of Run.
type demo struct {
	Options
	console console
	mesh    *sim.Mesh
	maxText int
	// events runs what the mesh and the gateway report on that goroutine.
	events   chan func()
	start    time.Time
	exchange exchange
	reply    reply
}

// Run talks until the input ends or ctx does, and leaves nothing behind.
func Run(ctx context.Context, options Options) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	d := &demo{Options: options, events: make(chan func(), 4096), start: time.Now()}
	d.mesh, err = sim.New(sim.Options{
		Radio: options.Radio, Conditions: options.Preset.Conditions, Seed: uint64(time.Now().UnixNano()),
		OnSent: post(d, d.handed), OnReceived: post(d, d.received), OnFrame: post(d, d.transmitted),
	})
	if err != nil {
		return err
	}
	defer d.mesh.Close()
	url, err := d.mesh.Base.Listen()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "radio-dm-gateway-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	host := (&agent{began: post(d, d.turnBegan), replied: post(d, d.replied)}).host(ctx)
	host.Delivery = post(d, d.reported)
	serve, log := exec.Command(options.Binary, "serve"), new(strings.Builder)
	serve.Env, serve.Stderr = []string{}, log // The user's own settings stay out of it.
	gateway, err := rpc.Start(serve, host)
	if err != nil {
		return err
	}
	defer gateway.Close()
	block := map[string]any{"url": url, "allowed_nodes": d.mesh.People[0].ID, "delivery": options.Delivery}
	if _, err := gateway.Connect(ctx, rpc.Connect{DataDir: dir, Settings: block}); err != nil {
		return fmt.Errorf("the gateway did not connect: %w", err)
	}

	endpoint, err := link.ParseURL(url, settings.Drivers)
	if err != nil {
		return err
	}
	d.maxText = endpoint.Driver.MaxText
	if d.console, err = openConsole(); err != nil {
		return err
	}
	defer d.console.close()
	d.introduce()
	err = d.converse(ctx, gateway.Done())
	if errors.Is(err, errGatewayExited) {
		return errors.Join(err, gateway.Close(), errors.New(log.String()))
	}
	return err
}

// post makes a callback that never blocks, as the mesh requires.
func post[T any](d *demo, handle func(T)) func(T) {
	return func(value T) {
		select {
		case d.events <- func() { handle(value) }:
		default:
		}
	}
}

func (d *demo) introduce() {
	d.console.explain(fmt.Sprintf(`You are on a hillside with radio %s. At home, radio %s is on the gateway.

  The mesh is simulated: %s.
  The gateway is the real one, with %s delivery.
  The agent is a stand-in with no AI: it repeats what it hears.

Type anything, or try:

  %-8s an answer in several packets; /more gets the rest
  %-8s a command that needs your approval
  %-8s signal and airtime, from the gateway itself
  %-8s all that you can say by radio

Ctrl-D leaves. Nothing is kept.
`, d.mesh.People[0].ID, d.mesh.Base.ID, d.Preset.About, d.Delivery, longWord, approvalWord, "/ping", "/help"))
}

var errGatewayExited = errors.New("the gateway has exited")

// converse takes typed lines as they come, and piped lines one exchange at a time.
func (d *demo) converse(ctx context.Context, gatewayGone <-chan struct{}) error {
	lines := make(chan string)
	var readErr error
	go func() {
		defer close(lines)
		for {
			var line string
			if line, readErr = d.console.readLine(); readErr != nil {
				return
			}
			select {
			case lines <- line:
			case <-ctx.Done():
				return
			}
		}
	}()
	tick := time.Tick(250 * time.Millisecond)
	var outbox []string
	for {
		if len(outbox) > 0 && time.Since(d.exchange.saidAt) >= sayGap {
			d.say(outbox[0])
			outbox = outbox[1:]
		}
		awaited := d.awaited()
		if len(outbox) > 0 {
			awaited = "your radio, which sends one text every 2 s"
		}
		d.console.await(awaited)
		input := lines
		if awaited != "" && !d.console.interactive() {
			input = nil
		}
		select {
		case line, more := <-input:
			if !more && errors.Is(readErr, io.EOF) {
				return nil
			} else if !more {
				return readErr
			}
			if d.sayable(line) {
				outbox = append(outbox, line)
			}
		case event := <-d.events:
			event()
		case <-tick:
		case <-gatewayGone:
			if ctx.Err() == nil { // Ctrl-C reaches the child too.
				return errGatewayExited
			}
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

func (d *demo) note(format string, args ...any) {
	d.console.note(fmt.Sprintf("%6.1f s  %s", time.Since(d.start).Seconds(), chat.Indent(fmt.Sprintf(format, args...))))
}
