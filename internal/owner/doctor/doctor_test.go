package doctor

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway"
	"radio-dm-gateway/internal/gateway/control"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/hostconfig/install"
	"radio-dm-gateway/internal/hostconfig/openclawconfig"
	"radio-dm-gateway/internal/owner/ownertest"
	"radio-dm-gateway/internal/sim"
	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/plugindata"
	"radio-dm-gateway/radio"
)

type rig = ownertest.Rig

func TestMain(m *testing.M) {
	// No host that this machine happens to have may lend its version.
	_ = os.Setenv("PATH", "")
	os.Exit(m.Run())
}

func examine(r *rig) Report { return Examine(r.Context(), r.Install, r.Home.DataDir(), r.System) }

func codes(report Report) (found []string) {
	for _, finding := range report.Findings {
		found = append(found, string(finding.Severity)+" "+finding.Code)
	}
	return slices.DeleteFunc(found, func(code string) bool { return code == "warning not-running" })
}

func expect(r *rig, want string) {
	r.Helper()
	report := examine(r)
	if !slices.Contains(codes(report), want) || report.OK != strings.HasPrefix(codes(report)[0], "warning") {
		r.Fatalf("want %s, got %+v", want, report)
	}
	for _, finding := range report.Findings {
		if finding.Problem == "" || finding.Fix == "" {
			r.Errorf("%+v does not say what to do", finding)
		}
	}
}

type provocation struct {
	mesh    sim.Options
	arrange func(*rig)
}

func edit(oldNew ...string) provocation {
	return provocation{arrange: func(r *rig) { r.Configure(oldNew...) }}
}

func set(line string) provocation { return edit("delivery:", line+"\n      delivery:") }

func tune(firmware string, change func(*sim.MeshtasticSettings)) provocation {
	return provocation{sim.Options{Firmware: firmware}, func(r *rig) { r.Mesh.Base.Meshtastic().Configure(change) }}
}

func do(arrange func(*rig)) provocation { return provocation{arrange: arrange} }

func failing(cause error) provocation {
	return do(func(r *rig) {
		r.System.Dial = func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) { return nil, cause }
	})
}

func underOpenClaw(config string) provocation {
	return do(func(r *rig) {
		r.Put("openclaw.json", config)
		r.Install = install.OpenClaw(openclawconfig.Home{State: string(r.Home), ConfigPath: filepath.Join(string(r.Home), "openclaw.json")}, "default")
	})
}

func onFolder(r *rig, change func(*adapter.Gateway) (any, error)) {
	offline, err := gateway.Start(r.Context(), gateway.Options{System: r.System, DataDir: r.Home.DataDir(), Settings: r.Settings(), Offline: true})
	r.Must(err)
	defer offline.Close()
	_, err = change(offline.Rules)
	r.Must(err)
}

func unpinned(r *rig) { r.Configure("="+r.Person.Key.String(), "") }

// stopped are the findings that need no running gateway.
var stopped = map[string]provocation{
	"fault no-host":           do(func(r *rig) { r.Install = install.Hermes(r.Home + "/none") }),
	"fault config-unreadable": edit("timeout: 300}", "timeout: ["),
	"fault plugin-disabled":   edit("{enabled:", "{disabled:"),
	"fault plugin-missing":    underOpenClaw("{}"),
	"fault no-account":        underOpenClaw("{channels: {'radio-dm-gateway': {accounts: {roof: {}}}}}"),
	"fault switched-off":      edit("enabled: true", "enabled: false"),
	"fault host-too-old": do(func(r *rig) {
		r.Put("hermes-agent/venv/lib/python3.11/site-packages/hermes_agent-0.9.0.dist-info/METADATA", "")
	}),
	"warning approvals-smart":  edit("mode: manual, ", ""),
	"warning approvals-off":    edit("manual", "off"),
	"warning code-mode":        underOpenClaw("{tools: {codeMode: true}}"),
	"warning approval-timeout": edit("300", "60"),

	"fault approvals-elsewhere": edit("approvals:", "security: {approval: {transport: pager}}\napprovals:"),
	"fault repeated-key":        edit("approvals:", "approvals: {}\napprovals:"),
	"fault ambiguous-value":     edit("enabled: true", "enabled: y"),

	"fault unquoted-id":            set("notify_nodes: !aabbccdd"),
	"fault leading-zero":           set("notify_nodes: [01234567]"),
	"fault key-beside-extra":       edit("    extra:", "    max_chunks: 2\n    extra:"),
	"fault not-a-mapping":          do(func(r *rig) { r.Put("config.yaml", "platforms: {radio-dm-gateway: {extra: url}}") }),
	"fault no-url":                 edit("url:", "# url:"),
	"fault setting-unreadable":     edit("confirmed", "fast"),
	"fault binary-missing":         set("binary: ~/no/such/program"),
	"warning setting-clamped":      set("max_chunks: 99"),
	"warning setting-near-miss":    set("max_chunk: 2"),
	"warning setting-overridden":   do(func(r *rig) { r.Put(".env", "MESHTASTIC_URL=tcp://other") }),
	"warning approvers-blank":      set(`approvers: ""`),
	"warning approver-not-allowed": set(`approvers: ["!00000007"]`),
	"warning notify-not-allowed":   set(`notify_nodes: ["!00000007"]`),

	"fault data-unreadable": do(func(r *rig) { r.Put("plugin-data/radio-dm-gateway/pins.json", "{") }),
	"fault folder-held": do(func(r *rig) {
		folder, err := plugindata.Open(r.Home.DataDir(), "another", r.System.Log)
		r.Must(err)
		r.Cleanup(func() { _ = folder.Close() })
	}),
	"fault airtime": {sim.Options{Conditions: sim.Conditions{Modem: "LongSlow"}}, set("airtime_percent: 0.1").arrange},

	"fault port-busy":      failing(link.ErrPortBusy),
	"fault port-forbidden": failing(link.ErrPortForbidden),
	"fault port-missing":   failing(link.ErrPortMissing),
	"fault unreachable":    failing(link.ErrUnreachable),
	"fault not-a-radio": do(func(r *rig) {
		r.Put("config.yaml", "platforms: {radio-dm-gateway: {extra: {url: 'meshcore+tcp://radio'}}}")
	}),

	"unsafe firmware-too-old": tune("2.5.10", func(*sim.MeshtasticSettings) {}),
	"warning firmware-old":    tune("2.6.4", func(*sim.MeshtasticSettings) {}),
	"unsafe ham-mode":         tune("", func(s *sim.MeshtasticSettings) { s.Ham = true }),
	"unsafe udp-forgeable":    tune("2.6.11", func(s *sim.MeshtasticSettings) { s.UDP = true }),
	"warning udp-on":          tune("", func(s *sim.MeshtasticSettings) { s.UDP = true }),
	"fault region-unset":      tune("", func(s *sim.MeshtasticSettings) { s.LoRa.Region = 0 }),
	"fault transmit-off":      tune("", func(s *sim.MeshtasticSettings) { s.LoRa.TxEnabled = false }),
	"warning hop-limit-zero":  tune("", func(s *sim.MeshtasticSettings) { s.LoRa.HopLimit = 0 }),
	"warning managed-mode":    tune("", func(s *sim.MeshtasticSettings) { s.Managed = true }),
	"warning duty-cycle-override": tune("", func(s *sim.MeshtasticSettings) {
		const eu868 = 3
		s.LoRa.Region, s.LoRa.OverrideDutyCycle = eu868, true
	}),
	"unsafe mqtt-publishes-dms": tune("", func(s *sim.MeshtasticSettings) { s.MQTT, s.Uplink = &wire.MQTTConfig{Enabled: true}, true }),
	"fault store-forward-server": tune("", func(s *sim.MeshtasticSettings) {
		s.StoreForward = &wire.StoreForwardConfig{Enabled: true, Server: true}
	}),
	"fault no-key": rewrite("meshtastic", func(r *rig) ([]byte, []byte) { return r.Mesh.Base.Key[:], make([]byte, 32) }),

	"warning contacts-full": {sim.Options{Radio: "meshcore", Nodes: 400}, func(*rig) {}},
	"warning prefix-twins": {sim.Options{Radio: "meshcore"}, func(r *rig) {
		twin := r.Person.Key
		twin[31]++
		r.Mesh.Base.MeshCore().HearAdvert(simcore.Contact{Key: twin, Name: "Twin", Kind: simcore.Person})
	}},
	"warning client-repeat": rewrite("meshcore", func(*rig) ([]byte, []byte) {
		version := "v1.17.1" + strings.Repeat("\x00", 13)
		return []byte(version + "\x00"), []byte(version + "\x01")
	}),
	"warning strict-band": rewrite("meshcore", func(*rig) ([]byte, []byte) {
		return binary.LittleEndian.AppendUint32(nil, 910_525), binary.LittleEndian.AppendUint32(nil, 868_900)
	}),

	"fault nobody-allowed":     do(func(r *rig) { r.Configure(r.Nobody()...) }),
	"warning own-node-allowed": do(func(r *rig) { r.Configure(`["`, `["`+string(r.Mesh.Base.ID)+`", "`) }),
	"warning key-unpinned":     do(unpinned),
	"warning position-unknown": set(`alert_to: "telegram:42"`),
	"warning position-coarse": do(func(r *rig) {
		r.Configure("delivery:", "position_for_agent: true\n      delivery:")
		r.Mesh.Base.Meshtastic().Locate(r.Person.ID, &wire.Position{Latitude: new(int32(0x1bd40000)), Longitude: new(int32(0x04f40000))})
	}),
	"warning key-unknown":    edit(`["`, `["!00000007", "`),
	"fault key-not-on-radio": {sim.Options{Firmware: "2.6.4"}, func(r *rig) { r.Mesh.Base.Meshtastic().Forget(r.Person.ID) }},
	"warning node-forgotten": do(func(r *rig) {
		onFolder(r, func(rules *adapter.Gateway) (any, error) { return rules.Forget(string(r.Person.ID)) })
	}),
}

// rewrite changes bytes that the radio sends, for a setting that the simulator lacks.
func rewrite(family string, change func(*rig) (from, to []byte)) provocation {
	return provocation{sim.Options{Radio: family}, func(r *rig) {
		from, to := change(r)
		r.System.Dial = func(context.Context, link.Endpoint) (io.ReadWriteCloser, error) {
			return rewriting{r.Mesh.Base.Connect(), from, to}, nil
		}
	}}
}

type rewriting struct {
	io.ReadWriteCloser
	from, to []byte
}

func (s rewriting) Read(into []byte) (int, error) {
	n, err := s.ReadWriteCloser.Read(into)
	return copy(into, bytes.ReplaceAll(into[:n], s.from, s.to)), err
}

func TestEachFindingWithNoGateway(t *testing.T) {
	for want, p := range stopped {
		t.Run(want, func(t *testing.T) {
			ownertest.Virtual(t, p.mesh, func(r *rig) {
				r.Configure()
				p.arrange(r)
				expect(r, want)
			})
		})
	}
}

func callForHelp(r *rig, g *gateway.Instance) {
	g.Close()
	r.Configure("delivery:", "alert_to: ['telegram:1']\n      delivery:")
	g = r.Serve("serve")
	r.Person.Say("/sos")
	r.Until("the chat to refuse", func() bool { return len(g.Rules.Faults()) > 0 })
}

// running are the findings about a gateway that was sound when it started.
var running = map[string]func(*rig, *gateway.Instance){
	"warning restart-needed":     func(r *rig, _ *gateway.Instance) { r.Configure("confirmed", "timed") },
	"warning settings-elsewhere": func(r *rig, _ *gateway.Instance) { r.Put("config.yaml", "") },
	"warning binary-differs":     func(r *rig, _ *gateway.Instance) { r.System.Version = "2.0.0" },
	"warning paused":             func(_ *rig, g *gateway.Instance) { g.Link.Pause(time.Hour) },
	"warning share-not-listening": func(r *rig, g *gateway.Instance) {
		g.Close()
		taken, err := net.Listen("tcp", "127.0.0.1:0")
		r.Must(err)
		r.Cleanup(func() { _ = taken.Close() })
		r.Configure("delivery:", "share: "+taken.Addr().String()+"\n      delivery:")
		r.Serve("serve")
	},
	"warning guests-not-isolated": func(r *rig, g *gateway.Instance) {
		g.Close()
		r.Configure("delivery:", "guests: ['!00000007']\n      delivery:")
		r.Serve("serve")
	},
	"fault alert-open":          callForHelp,
	"warning alert-undelivered": callForHelp,
	"warning no-agent": func(r *rig, g *gateway.Instance) {
		g.Close()
		r.Serve("pair")
	},
	"fault gateway-stuck": func(r *rig, g *gateway.Instance) {
		g.Close()
		listener, err := control.Listen(r.Home.DataDir())
		r.Must(err)
		go func() {
			defer listener.Close()
			if caller, err := listener.Accept(); err == nil {
				_ = caller.Close()
			}
		}()
	},
	"fault disk": func(r *rig, g *gateway.Instance) {
		r.Put("plugin-data/radio-dm-gateway/seen", "a file where a folder belongs")
		r.Person.Say("hello")
		r.Until("the failed write", func() bool { return len(g.Status().Faults) > 0 })
	},
	"fault link-down": func(r *rig, g *gateway.Instance) {
		r.Mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Ham = true })
		r.Mesh.Base.DropClient()
		r.Until("the link to fail", func() bool { return !g.Status().Up })
	},
	"fault second-client": func(r *rig, g *gateway.Instance) {
		r.Until("the rival to be noticed", func() bool {
			if g.Status().Up {
				_ = r.Mesh.Base.Connect().Close()
			}
			return g.Status().Link.Competing
		})
	},
	"warning key-changed": func(r *rig, g *gateway.Instance) {
		r.Person.Meshtastic().Rekey()
		r.Person.Meshtastic().Announce()
		r.Until("the new key", func() bool { return !g.Status().Nodes[0].OfferedKey.IsZero() })
	},
}

func TestEachFindingBesideAGatewayLeavesItsRadioAlone(t *testing.T) {
	for want, provoke := range running {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := ownertest.New(t, sim.Options{})
			r.Configure()
			g := r.Serve("serve")
			if report := examine(r); len(report.Findings) > 0 || !report.OK || !report.Running {
				r.Fatalf("a sound gateway: %+v", report)
			}
			provoke(r, g)
			expect(r, want)
			if r.Opened.Load() > 0 {
				r.Error("the radio was opened")
			}
		})
	}
}

// gradual are the findings that come of minutes of traffic, played in virtual time.
var gradual = map[string]provocation{
	"warning ack-unreadable":     {arrange: onAnotherChannel},
	"warning never-acknowledged": {sim.Options{Firmware: "2.8"}, onAnotherChannel},
	"warning message-unreadable": do(func(r *rig) {
		r.Person.Meshtastic().Rekey()
		r.Person.Say("hello")
	}),
	"fault base-key-changed": do(func(r *rig) {
		r.Person.Say("hello")
		time.Sleep(time.Minute)
		r.Mesh.Base.Meshtastic().Erase()
	}),
	"warning peer-has-wrong-key": do(func(r *rig) {
		r.Mesh.Drop(func(_ sim.Frame, at radio.NodeID) bool { return at == r.Person.ID })
		r.Person.Say("hello")
		time.Sleep(20 * time.Second)
		r.Mesh.Base.Meshtastic().Erase()
		r.Mesh.Drop(nil)
	}),
	"fault duty-cycle": {sim.Options{Conditions: sim.Conditions{Modem: "LongSlow"}}, func(r *rig) {
		const ua868 = 15
		r.Mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.Region = ua868 })
		r.Mesh.Base.DropClient()
		for range 5 {
			r.Mesh.Base.Meshtastic().Submit(&wire.Packet{To: wire.Broadcast, Body: &wire.Packet_Decoded{Decoded: &wire.Data{Payload: make([]byte, 200)}}})
		}
	}},
	"warning node-away": do(func(r *rig) {
		r.Mesh.Drop(func(_ sim.Frame, at radio.NodeID) bool { return at == r.Person.ID })
		r.Person.Say("hello")
		time.Sleep(15 * time.Minute)
	}),
	"warning radio-refuses": do(func(r *rig) {
		r.Mesh.Base.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.LoRa.TxEnabled = false })
		r.Person.Say("hello")
	}),
	"warning hour-used": {sim.Options{Conditions: sim.Conditions{Modem: "LongSlow"}}, func(r *rig) {
		for i := range 12 {
			r.Person.Say(fmt.Sprint("question ", i))
			time.Sleep(2 * time.Minute)
		}
	}},
}

func onAnotherChannel(r *rig) {
	r.Person.Meshtastic().Configure(func(s *sim.MeshtasticSettings) { s.Channel = 1 })
	r.Person.Say("hello")
}

func TestEachFindingThatComesOfTraffic(t *testing.T) {
	for want, p := range gradual {
		t.Run(want, func(t *testing.T) {
			ownertest.Virtual(t, p.mesh, func(r *rig) {
				r.Configure()
				e := &examination{system: r.System, Report: Report{DataDir: r.Home.DataDir()}}
				session := e.borrow(r.Context(), r.Settings())
				defer session.Close(r.Context())
				p.arrange(r)
				time.Sleep(3 * time.Minute)
				now, err := session.Inspect(r.Context())
				r.Must(err)
				if e.Findings = Live(now); !slices.Contains(codes(e.Report), want) {
					r.Errorf("got %q", codes(e.Report))
				}
			})
		})
	}
}

func TestARenumberedNodeIsJudgedByItsNewEntry(t *testing.T) {
	ownertest.Virtual(t, sim.Options{}, func(r *rig) {
		r.Configure()
		r.Person.Meshtastic().UpdateTo28()
		time.Sleep(time.Minute)
		examine(r)
		r.Person.Say("hello")
		time.Sleep(time.Minute)
		examine(r)
		r.Mesh.Base.Meshtastic().Forget(r.Person.ID)
		if found := codes(examine(r)); len(found) > 0 {
			r.Error(found)
		}
	})
}

func TestAnUpdateThatIsNotRunningIsFoundUnderTheSameVersion(t *testing.T) {
	for name, update := range map[string]func(string) error{
		"none":     nil,
		"replaced": func(path string) error { return os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)) },
		"pruned":   os.Remove,
	} {
		r := ownertest.New(t, sim.Options{})
		r.Put("build", "")
		running := control.BinaryAt(filepath.Join(string(r.Home), "build"))
		if update != nil {
			r.Must(update(running.Path))
		}
		e := &examination{host: r.Install}
		e.checkProcess(control.Inspection{Process: control.Process{Command: "serve", Binary: running}}, settings.Settings{}, false, false)
		if e.found("binary-differs") != (update != nil) {
			t.Errorf("%s: %+v", name, e.Findings)
		}
	}
}

func TestALinkThatIsDownIsNamed(t *testing.T) {
	r := ownertest.New(t, sim.Options{})
	r.Configure()
	g := r.Serve("serve")
	r.Mesh.Base.DropClient()
	r.Until("the link to fail", func() bool { return g.Link.State().LastError != "" })
	examine(r).Print(r.Console)
	r.Shown("Link .*" + r.URL)

	g.Close()
	failing(link.ErrUnreachable).arrange(r)
	examine(r).Print(r.Console)
	r.Shown("Link +not open, " + r.URL)
}

func TestASoundSetUpLacksOnlyItsGateway(t *testing.T) {
	ownertest.Families(t, func(t *testing.T, options sim.Options) {
		ownertest.Virtual(t, options, func(r *rig) {
			// A node that was trusted by hand is as good as a listed one.
			other := r.Mesh.People[1]
			r.Configure("delivery:", `notify_nodes: ["`+string(other.ID)+`"]`+"\n      delivery:")
			onFolder(r, func(rules *adapter.Gateway) (any, error) {
				return rules.Trust(string(other.ID) + "=" + other.Key.String())
			})
			if report := examine(r); !report.OK || len(report.Findings) != 1 || report.Findings[0].Code != "not-running" || report.Radio.Self != r.Mesh.Base.ID || report.Allowed != 2 {
				r.Errorf("%+v", report)
			}
		})
	})
}

func TestTheManualListsExactlyTheFindingsThatAreProvoked(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\| (warning|fault|unsafe) \\|").FindAllStringSubmatch(string(manual), -1) {
		listed = append(listed, row[2]+" "+row[1])
	}
	provoked := slices.AppendSeq(slices.AppendSeq([]string{"warning not-running"}, maps.Keys(stopped)), maps.Keys(running))
	provoked = slices.AppendSeq(provoked, maps.Keys(gradual))
	slices.Sort(listed)
	if slices.Sort(provoked); !slices.Equal(listed, provoked) {
		t.Errorf("listed   %v\nprovoked %v", listed, provoked)
	}
}
