// Package ownertest is a simulated mesh and a Hermes home, for the tests of the owner's commands.
package ownertest

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/hermesconfig"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/internal/sim"
)

// Rig is one owner's machine. Every URL leads to the mesh's base.
type Rig struct {
	*testing.T
	Mesh    *sim.Mesh
	Person  *sim.Node
	URL     string
	Home    hermesconfig.Home
	Install install.Install
	System  gateway.System
	Console owner.Console
	// Opened counts the times that a command has opened the radio.
	Opened atomic.Int32

	mu     sync.Mutex
	screen strings.Builder
}

// Virtual runs test in virtual time, where there can be no control socket.
func Virtual(t *testing.T, options sim.Options, test func(*Rig)) {
	synctest.Test(t, func(t *testing.T) { test(New(t, options)) })
}

// New is a rig with an empty Hermes home.
func New(t *testing.T, options sim.Options) *Rig {
	mesh, err := sim.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(mesh.Close)
	r := &Rig{T: t, Mesh: mesh, Person: mesh.People[0], URL: "tcp://radio:4403", Home: hermesconfig.Home(t.TempDir())}
	if options.Radio == "meshcore" {
		r.URL = "meshcore+tcp://radio:5000"
	}
	r.Install, r.Console = install.Hermes(r.Home), owner.Console{Out: r, Program: "radio-dm-gateway"}
	r.System = gateway.System{Log: slog.New(slog.DiscardHandler), Version: "1.0.0", Dial: func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) {
		r.Opened.Add(1)
		return mesh.Base.Connect(), nil
	}}
	return r
}

// Must ends the test on an error.
func (r *Rig) Must(err error) {
	r.Helper()
	if err != nil {
		r.Fatalf("%v\n%s", err, r.Screen())
	}
}

// Put writes a file of the Hermes home.
func (r *Rig) Put(name, content string) {
	path := filepath.Join(string(r.Home), name)
	r.Must(os.MkdirAll(filepath.Dir(path), 0o700))
	r.Must(os.WriteFile(path, []byte(content), 0o600))
}

// Config is the text of config.yaml.
func (r *Rig) Config() string {
	content, _ := os.ReadFile(r.Home.ConfigPath())
	return string(content)
}

// Configure writes a sound config.yaml that pins the person, with each old text replaced by the new one after it.
func (r *Rig) Configure(oldNew ...string) {
	r.Put("config.yaml", strings.NewReplacer(oldNew...).Replace(fmt.Sprintf(`plugins: {enabled: [radio-dm-gateway]}
approvals: {mode: manual, timeout: 300}
platforms:
  radio-dm-gateway:
    enabled: true
    extra:
      url: %s
      delivery: confirmed
      allowed_nodes: ["%s=%s"]
`, r.URL, r.Person.ID, r.Person.Key)))
}

// Nobody is the change to Configure that empties the allowlist.
func (r *Rig) Nobody() []string { return []string{"allowed_nodes", "# allowed_nodes"} }

// Settings are those in config.yaml now.
func (r *Rig) Settings() settings.Settings {
	r.Helper()
	config, err := r.Install.Read()
	r.Must(err)
	read, err := config.Settings(nil)
	r.Must(err)
	return read
}

// Serve runs a gateway with a control socket, as that command would, until the test ends.
func (r *Rig) Serve(command string) *gateway.Instance {
	system := r.System
	system.Listen = control.Listen
	system.Dial = func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) { return r.Mesh.Base.Connect(), nil }
	running, err := gateway.Start(r.Context(), gateway.Options{
		System: system, Command: command, DataDir: r.Home.DataDir(), Settings: r.Settings(),
		Host: thinking{}, Traits: adapter.Traits{WhyNoRoles: "This host knows no roles."},
	})
	r.Must(err)
	r.Cleanup(running.Close)
	return running
}

// thinking is an agent that takes every message and never answers.
type thinking struct{ gateway.NoHost }

func (thinking) HandleMessage(context.Context, adapter.Message) (bool, error) {
	return false, nil
}

// Stored is the data folder as the next gateway would find it.
func (r *Rig) Stored() adapter.Status {
	offline, err := gateway.Start(r.Context(), gateway.Options{System: r.System, DataDir: r.Home.DataDir(), Settings: r.Settings(), Offline: true})
	r.Must(err)
	defer offline.Close()
	return offline.Status().Status
}

func (r *Rig) Write(text []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.screen.Write(text)
}

// Screen is all that the console has shown.
func (r *Rig) Screen() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.screen.String()
}

// Until waits for a condition.
func (r *Rig) Until(what string, condition func() bool) {
	r.Helper()
	for start := time.Now(); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > 2*time.Minute {
			r.Fatalf("waited in vain for %s:\n%s", what, r.Screen())
		}
	}
}

// Shown waits until the screen matches, and returns the match.
func (r *Rig) Shown(pattern string) string {
	r.Helper()
	wanted := regexp.MustCompile(pattern)
	r.Until(pattern, func() bool { return wanted.MatchString(r.Screen()) })
	return wanted.FindString(r.Screen())
}

// Code waits for a pairing code.
func (r *Rig) Code() string { return strings.TrimSpace(r.Shown(`(?m)^ +\d{4} \d{4}$`)) }

// Heard is every text that has reached a radio since the last call.
func Heard(node *sim.Node) (texts []string) {
	for len(node.Received()) > 0 {
		texts = append(texts, (<-node.Received()).Text)
	}
	return texts
}

// Families runs test for each family of radios.
func Families(t *testing.T, test func(t *testing.T, options sim.Options)) {
	for _, family := range []string{"meshtastic", "meshcore"} {
		t.Run(family, func(t *testing.T) { test(t, sim.Options{Radio: family, People: 2}) })
	}
}
