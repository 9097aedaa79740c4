// Package doctor finds what keeps a message from its answer, and says how to mend it.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/internal/owner"
	"radio-dm-gateway/radio"
)

// Report is what was examined and what was found.
type Report struct {
	// OK says that no finding is worse than a warning.
	OK          bool   `json:"ok"`
	Version     string `json:"version"`
	Host        string `json:"host"`
	HostVersion string `json:"host_version,omitempty"`
	Config      string `json:"config,omitempty"`
	DataDir     string `json:"data_dir"`
	Running     bool   `json:"running"`
	URL         string `json:"url,omitempty"`
	// Link and Radio are absent where the radio was not reached.
	Link    string      `json:"link,omitempty"`
	Radio   *radio.Info `json:"radio,omitempty"`
	Allowed int         `json:"allowed_nodes"`
	// Findings come worst first.
	Findings []radio.Finding `json:"findings"`
}

type examination struct {
	Report
	host   install.Install
	system gateway.System
}

// Examine asks the gateway that serves dir. Only if there is none does it open the radio.
func Examine(ctx context.Context, host install.Install, dir string, system gateway.System) Report {
	e := &examination{host: host, system: system, Report: Report{Version: system.Version, Host: host.Name(), DataDir: dir, Findings: []radio.Finding{}}}
	session, err := owner.Open(ctx, owner.Request{DataDir: dir})
	e.Running = err == nil
	read, usable := e.checkSettings()
	if !e.Running && usable {
		e.URL = read.Endpoint.String()
		session = e.borrow(ctx, read)
	}
	if session != nil {
		defer session.Close(ctx)
		e.checkDisk()
		if now, err := session.Inspect(ctx); err != nil {
			e.find(radio.Fault, "gateway-stuck", sentence(err), host.Restart())
		} else {
			e.checkProcess(now, read, usable, session.Own())
			e.checkLink(now)
			e.checkNodes(now)
		}
	}
	WorstFirst(e.Findings)
	e.OK = len(e.Findings) == 0 || e.Findings[0].Severity == radio.Warning
	return e.Report
}

// Live is what a running gateway's own state shows to be wrong.
func Live(now control.Inspection) []radio.Finding {
	e := &examination{Report: Report{Running: true}}
	e.checkAgent(now)
	// What holds a node's parts comes before the gateway's guesses at why it is silent.
	e.checkNodes(now)
	e.checkLink(now)
	return e.Findings
}

// WorstFirst sorts findings, and keeps the order of equals.
func WorstFirst(findings []radio.Finding) {
	order := []radio.Severity{radio.Unsafe, radio.Fault, radio.Warning}
	slices.SortStableFunc(findings, func(a, b radio.Finding) int {
		return slices.Index(order, a.Severity) - slices.Index(order, b.Severity)
	})
}

func (e *examination) find(severity radio.Severity, code, problem, fix string) {
	e.Findings = append(e.Findings, radio.Finding{Code: code, Severity: severity, Problem: problem, Fix: fix})
}

func (e *examination) found(code string) bool {
	return slices.ContainsFunc(e.Findings, func(f radio.Finding) bool { return f.Code == code })
}

func sentence(err error) string {
	return strings.TrimSuffix(strings.ReplaceAll(err.Error(), "\n", "; "), ".") + "."
}

// checkSettings reports whether a gateway could start with them.
func (e *examination) checkSettings() (_ settings.Settings, usable bool) {
	config, err := e.host.Read()
	if err != nil {
		e.find(radio.Fault, "config-unreadable", sentence(err), "Mend the file. Until then "+e.Host+" cannot read it either.")
		return settings.Settings{}, false
	}
	read, err := config.Settings(nil)
	if errors.Is(err, settings.ErrNoURL) && e.Running && len(config.Block) == 0 {
		e.find(radio.Warning, "settings-elsewhere", "The running gateway does not get its settings from "+config.Path+", so they and its host were not checked.",
			"If Hermes or OpenClaw runs it, name that one with --host, or set its home's variable.")
		return settings.Settings{}, false
	}
	if config.Missing {
		e.find(radio.Fault, "no-host", fmt.Sprintf("%s has not been set up here: there is no %s.", e.Host, config.Path), "Install and run it first, or name another with --host.")
		return settings.Settings{}, false
	}
	e.Config, e.HostVersion = config.Path, config.Version
	e.Findings = append(append(e.Findings, config.Findings...), read.Notes...)
	switch {
	case errors.Is(err, settings.ErrNoURL):
		e.find(radio.Fault, "no-url", "No radio has been chosen.", "Run: radio-dm-gateway setup")
	case err != nil:
		e.find(radio.Fault, "setting-unreadable", sentence(err), "Correct it in "+config.Path+", or in its variable.")
	}
	e.checkBinary(read.Binary)
	return read, err == nil
}

func (e *examination) checkBinary(named string) {
	if named == "" {
		return
	}
	program := named
	if rest, inHome := strings.CutPrefix(named, "~/"); inHome {
		home, _ := os.UserHomeDir()
		program = filepath.Join(home, rest)
	}
	if _, err := exec.LookPath(program); err != nil {
		e.find(radio.Fault, "binary-missing", fmt.Sprintf("The setting binary names %s, which is not a program that can be run.", named),
			"Correct the path, or remove the setting to use the plugin's own binary.")
	}
}

// checkDisk writes, since a gateway learns of a full disk only at its next message.
func (e *examination) checkDisk() {
	probe, err := os.CreateTemp(e.DataDir, ".doctor-*")
	if err == nil {
		defer os.Remove(probe.Name())
		_, err = probe.Write(make([]byte, 4096))
		err = errors.Join(err, probe.Close())
	}
	if err != nil {
		e.Findings = append(e.Findings, adapter.DiskFault(err))
	}
}

func (e *examination) checkAgent(now control.Inspection) (there bool) {
	if there = now.Process.Command == "serve"; !there {
		e.find(radio.Warning, "no-agent", fmt.Sprintf("The %s command has the radio, and no agent is behind it.", now.Process.Command), "Let that command finish, or stop it.")
	}
	return there
}

func (e *examination) checkProcess(now control.Inspection, read settings.Settings, usable, own bool) {
	switch {
	case own:
		e.find(radio.Warning, "not-running", "The radio works, but no gateway is running, so nobody is answered.", e.host.Restart())
		return
	case !e.checkAgent(now):
		return
	case now.Process.Version != e.Version:
		e.find(radio.Warning, "binary-differs", fmt.Sprintf("The running gateway is version %s, and this binary %s.", now.Process.Version, e.Version), e.host.Restart())
	case now.Process.Binary.Path == "" || !control.BinaryAt(now.Process.Binary.Path).Modified.Equal(now.Process.Binary.Modified):
		e.find(radio.Warning, "binary-differs", "The gateway has been updated since it started, and still runs as it was.", e.host.Restart())
	}
	if differences := read.Summary().Differences(now.Process.Settings); usable && len(differences) > 0 {
		e.find(radio.Warning, "restart-needed", "The running gateway has other values than the settings for: "+strings.Join(differences, ", ")+".", e.host.Restart())
	}
}

// Print writes the report for a person.
func (r Report) Print(console owner.Console) {
	console.Say("Binary   radio-dm-gateway %s", r.Version)
	if r.Config != "" {
		console.Say("Host     %s %s, %s", r.Host, cmp.Or(r.HostVersion, "(version unknown)"), r.Config)
	}
	console.Say("Data     %s", r.DataDir)
	console.Say("Link     %s", cmp.Or(r.Link, strings.TrimSuffix("not open, "+r.URL, ", ")))
	if r.Radio != nil {
		console.Say("Radio    %s", owner.Describe(*r.Radio))
	}
	if r.Link != "" {
		console.Say("Nodes    %d allowed", r.Allowed)
	}
	console.Findings(r.Findings)
	if len(r.Findings) == 0 {
		console.Say("\nNothing is wrong.")
	}
}
