// Package gateway wires one running gateway together: the data folder, the
// rules, the link to the radio and the control socket.
package gateway

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/history"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/overheard"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/gateway/share"
	"radio-dm-gateway/internal/gateway/tools"
	"radio-dm-gateway/internal/recording"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/radio"
	"radio-dm-gateway/rpc"
)

// System is what a gateway takes from the machine.
type System struct {
	Getenv func(string) string
	Dial   link.Dialer
	// Listen opens the control socket in a folder. If it is nil there is none.
	Listen func(dir string) (net.Listener, error)
	Log    *slog.Logger
	// Version is the binary's.
	Version string
}

// ReadSettings reads a host's block, and logs what the owner should hear of it.
func (s System) ReadSettings(block map[string]any) (settings.Settings, error) {
	read, err := settings.Read(block, s.Getenv)
	s.warn(read.Notes)
	return read, err
}

func (s System) warn(findings []radio.Finding) {
	for _, finding := range findings {
		s.Log.Warn(finding.Problem + " " + finding.Fix)
	}
}

// Options describes a gateway.
type Options struct {
	System
	// Command is the subcommand that runs it, for whoever finds the folder in use.
	Command  string
	DataDir  string
	Settings settings.Settings
	// Host is nil where there is no agent.
	Host   adapter.Host
	Traits adapter.Traits
	// Offline takes only the folder: there is no Link and no socket.
	Offline bool
}

// Instance is a running gateway.
type Instance struct {
	control.Service
	Tools    tools.Box
	Recorder recording.Recorder

	folder     *plugindata.Folder
	history    *history.Writer
	stopSocket context.CancelFunc
	socket     sync.WaitGroup
}

// Start takes the folder and opens the radio, within ctx. The gateway then runs until Close.
func Start(ctx context.Context, options Options) (*Instance, error) {
	folder, err := plugindata.Open(options.DataDir, "radio-dm-gateway "+options.Command, options.Log)
	if err != nil {
		return nil, err
	}
	past := history.NewWriter(folder.Dir(), options.Command, options.Log)
	// Other commands print their own failure, and one that was called off is none.
	recordFailure := func(err error) {
		if options.Command == "serve" && !errors.Is(ctx.Err(), context.Canceled) {
			past.Close(err)
		}
	}
	nobody := &NoHost{}
	rules, err := adapter.New(options.Settings.Config, options.Traits, cmp.Or[adapter.Host](options.Host, nobody), folder, options.Log)
	if err != nil {
		recordFailure(err)
		past.Close(nil)
		return nil, errors.Join(err, folder.Close())
	}
	nobody.rules = rules
	rules.Watch(past.Watch)
	process := control.Process{Command: options.Command, Version: options.Version, Settings: options.Settings.Summary(), Binary: control.OwnBinary()}
	g := &Instance{Service: control.Service{Rules: rules, Process: process}, folder: folder, history: past, stopSocket: func() {}}
	g.Tools = tools.Box{Gateway: &g.Service, Overheard: overheard.New(options.Settings.DigestChannels), Settings: options.Settings, DataDir: folder.Dir()}
	if options.Offline {
		return g, nil
	}
	options.warn(rules.Faults())
	if config := options.Settings.Share; config.Address.IsValid() {
		g.Share = share.New(config, options.Settings.Driver, rules.Status, options.Log)
		options.Settings.Endpoint.Driver.Open = g.Share.Open
	}
	options.Settings.Endpoint.Driver = g.Recorder.Tap(options.Settings.Endpoint.Driver)
	g.Link, err = link.Start(ctx, link.Config{Endpoint: options.Settings.Endpoint, Dial: options.Dial, Log: options.Log}, observer{rules, g.Tools.Overheard, past})
	if err != nil {
		recordFailure(err)
		if options.Host != nil {
			rules.AlertWithoutRadio(ctx)
		}
		g.Close()
		return nil, linkError{err}
	}
	if g.Share != nil {
		g.Share.Start()
	}
	if options.Listen != nil {
		g.openSocket(options.System)
	}
	return g, nil
}

type linkError struct{ error }

func (e linkError) Unwrap() error { return e.error }

// Retryable reports whether Start, having returned err, might succeed with nothing changed by the owner.
func Retryable(err error) bool {
	_, held := errors.AsType[*plugindata.HeldError](err)
	_, noRadio := errors.AsType[linkError](err)
	return held || noRadio && !errors.Is(err, link.ErrUnsafe)
}

func (g *Instance) openSocket(system System) {
	listener, err := system.Listen(g.folder.Dir())
	if err != nil {
		system.Log.Warn("there is no control socket, so commands run by hand cannot reach this gateway", "error", err)
		return
	}
	ctx, stop := context.WithCancel(context.Background())
	g.stopSocket = stop
	g.socket.Go(func() { control.Serve(ctx, listener, g.Methods(), system.Log) })
}

// Methods are those of the control socket.
func (g *Instance) Methods() rpc.Methods {
	methods := g.Service.Methods()
	control.CallTool.Handle(methods, func(ctx context.Context, call rpc.ToolCall) (rpc.ToolResult, error) {
		return g.Tools.Call(ctx, call), nil
	})
	control.Record.Handle(methods, func(_ context.Context, poll recording.Poll) (recording.Batch, error) {
		return g.Recorder.Poll(poll)
	})
	return methods
}

// Close releases the radio first, so that nothing more is sent, and the folder last.
func (g *Instance) Close() {
	g.stopSocket()
	if g.Link != nil {
		g.Rules.CancelPairing() // needs the link, to clear the radio
		g.Link.Close()
	}
	g.Share.Close()
	g.Rules.Close()
	g.history.Close(nil)
	g.socket.Wait()
	_ = g.folder.Close()
}
