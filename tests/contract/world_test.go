// Package contract_test tells each of the gateway's promises as a short story,
// and plays it in virtual time through the real adapter, link and driver,
// against each family of simulated radios.
package contract_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/adapter/delivery"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/sim"
	"radio-dm-gateway/meshcore"
	"radio-dm-gateway/meshtastic"
	"radio-dm-gateway/radio"
)

// world is a gateway with the default settings, its radio, and three people in
// range. Ada is allowed, Bob only withBob, and Eve is a stranger.
type world struct {
	*testing.T
	ada, bob, eve *person
	host          *host
	disk          *store
	gateway       *adapter.Gateway

	config    adapter.Config
	traits    adapter.Traits
	options   sim.Options
	mesh      *sim.Mesh
	link      *link.Link
	bluetooth *bluetooth
	// beat is time enough for a message to reach the gateway.
	beat time.Duration
	// patient people pass over the line about a slow agent.
	patient bool
	over    chan struct{}

	mu      sync.Mutex
	log     bytes.Buffer
	written []written
	faults  faults
}

// option changes a world before its mesh is built. What it returns, if anything, runs before the gateway starts.
type option func(w *world) (then func())

func configured(change func(*adapter.Config)) option {
	return func(w *world) func() { return func() { change(&w.config) } }
}

func timed(*world) func() { return nil }

func confirmed(w *world) func() {
	w.config.Pace, w.config.Limits = "confirmed", delivery.Limits{AirtimePercent: 3}
	return nil
}

func patient(w *world) func() { w.patient = true; return nil }

func withBob(w *world) func() {
	return func() { w.config.Allowed = append(w.config.Allowed, w.bob.listed()) }
}

func notifyingAda(w *world) func() { return func() { w.config.Notify = []radio.NodeID{w.ada.ID} } }

func perHour(packets int) option {
	return configured(func(c *adapter.Config) { c.MaxPerHour = packets })
}

func airtime(percent float64) option {
	return configured(func(c *adapter.Config) { c.AirtimePercent = percent })
}

func smallestParts(w *world) func() { w.config.ChunkBytes = 64; return nil }

func modem(name string) option {
	return func(w *world) func() {
		w.options.Modem, w.beat = name, 15*time.Second
		return nil
	}
}

func onMesh(change func(*sim.Options)) option {
	return func(w *world) func() { change(&w.options); return nil }
}

func firmware(version string) option { return onMesh(func(o *sim.Options) { o.Firmware = version }) }

func onMeshtastic(t *testing.T, story func(*world), options ...option) {
	t.Run("meshtastic", func(t *testing.T) { play(t, meshtastic.Driver, story, options) })
}

func onMeshCore(t *testing.T, story func(*world), options ...option) {
	t.Run("meshcore", func(t *testing.T) { play(t, meshcore.Driver, story, options) })
}

func onBothRadios(t *testing.T, story func(*world), options ...option) {
	onMeshtastic(t, story, options...)
	onMeshCore(t, story, options...)
}

// everywhere plays a story on both radios at both paces.
func everywhere(t *testing.T, story func(*world), options ...option) {
	t.Run("timed", func(t *testing.T) { onBothRadios(t, story, options...) })
	t.Run("confirmed", func(t *testing.T) { onBothRadios(t, story, append([]option{confirmed}, options...)...) })
}

func play(t *testing.T, driver radio.Driver, story func(*world), options []option) {
	bluetooth := newBluetooth(t, driver)
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			T: t, bluetooth: bluetooth, beat: time.Second, over: make(chan struct{}),
			config:  adapter.Config{Driver: driver, Pace: "timed", Limits: delivery.Limits{MinGap: 20 * time.Second, MaxPerHour: 12, AirtimePercent: 10}, ChunkBytes: 200, MaxChunks: 4},
			options: sim.Options{Radio: strings.ToLower(driver.Name), People: 3},
		}
		w.options.OnFrame = w.keepQueueFull
		w.host, w.disk = &host{w: w, held: map[string]string{}}, newStore(w.over)
		var later []func()
		for _, option := range options {
			if then := option(w); then != nil {
				later = append(later, then)
			}
		}
		var err error
		w.mesh, err = sim.New(w.options)
		w.must(err)
		defer w.end()
		w.ada, w.bob, w.eve = &person{w.mesh.People[0], w}, &person{w.mesh.People[1], w}, &person{w.mesh.People[2], w}
		w.config.Allowed = []radio.Contact{w.ada.listed()}
		w.setPhoneClocks(false)
		for _, then := range later {
			then()
		}
		w.start()
		story(w)
	})
}

func (w *world) end() {
	close(w.over)
	w.stop()
	w.mesh.Close()
	if w.Failed() {
		w.Log("the gateway's log:\n" + w.logged())
	}
}

func (w *world) isMeshCore() bool { return w.config.Driver.Name == meshcore.Driver.Name }

func (w *world) partBytes() int { return min(w.config.ChunkBytes, w.config.Driver.MaxText) }

func (w *world) tryToStart() error {
	log := slog.New(slog.NewTextHandler(w, &slog.HandlerOptions{Level: slog.LevelDebug}))
	gateway, err := adapter.New(w.config, w.traits, w.host, w.disk, log)
	if err != nil {
		return err
	}
	w.gateway = gateway
	endpoint := link.Endpoint{Driver: w.watchedDriver()}
	if w.config.Serial {
		endpoint.Transport = link.Serial
	}
	w.link, err = link.Start(w.Context(), link.Config{Endpoint: endpoint, Dial: w.dial, Log: log}, gateway)
	return err
}

func (w *world) start() {
	w.Helper()
	w.setFault(func(f *faults) { f.unplugged = false })
	w.must(w.tryToStart())
	w.wait(2 * time.Second)
}

func (w *world) stop() {
	if w.link != nil {
		w.link.Close()
	}
	if w.gateway != nil {
		w.gateway.Close()
	}
}

// kill ends the gateway and leaves the disk as it stands at this moment.
func (w *world) kill() {
	synctest.Wait()
	w.disk = w.disk.snapshot()
	go w.gateway.Close()
	synctest.Wait()
	w.link.Close()
}

func (w *world) restart()        { w.stop(); w.start() }
func (w *world) killAndRestart() { w.kill(); w.start() }

func (w *world) dial(context.Context, link.Endpoint) (io.ReadWriteCloser, error) {
	if w.fault().unplugged {
		return nil, errors.New("unplugged")
	}
	connect := w.mesh.Base.Connect
	if w.config.Serial {
		connect = w.mesh.Base.ConnectSerial
	}
	stream := connect()
	if w.bluetooth != nil && !w.config.Serial {
		var err error
		if stream, err = w.bluetooth.carry(stream, w.isMeshCore()); err != nil {
			return nil, err
		}
	}
	if w.fault().reorders {
		stream = reordering{stream}
	}
	return &cable{ReadWriteCloser: stream, w: w, closed: make(chan struct{})}, nil
}

func (w *world) unplug() {
	w.setFault(func(f *faults) { f.unplugged = true })
	w.mesh.Base.DropClient()
	synctest.Wait()
}

func (w *world) plugIn() {
	w.setFault(func(f *faults) { f.unplugged = false })
	w.link.Pause(0)
	w.wait(2 * time.Second)
}

func (w *world) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// within reports whether something comes about in that time.
func (w *world) within(limit time.Duration, happened func() bool) bool {
	synctest.Wait()
	for start := time.Now(); !happened(); w.wait(max(100*time.Millisecond, time.Since(start)/100)) {
		if time.Since(start) > limit {
			return false
		}
	}
	return true
}

func (w *world) Write(line []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.Write(line)
}

func (w *world) logged() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.log.String()
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) equal(what string, got, want any) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func (w *world) contains(text, want string) {
	w.Helper()
	if !strings.Contains(text, want) {
		w.Fatalf("%q is not in %q", want, text)
	}
}

func (w *world) fails(err error, want string) {
	w.Helper()
	if err == nil {
		w.Fatalf("no error, want one with %q", want)
	}
	w.contains(err.Error(), want)
}

func (w *world) between(what string, got, least, most time.Duration) {
	w.Helper()
	if got < least || got > most {
		w.Fatalf("%s took %v, want %v to %v", what, got, least, most)
	}
}

func (w *world) dropped(cause string, count int) {
	w.Helper()
	w.equal("drops for "+cause, w.gateway.Status().Drops[cause], count)
}
