package meshtastic

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

func withMQTT(mqtt *wire.MQTTConfig, uplink bool) func(*fake) {
	return func(f *fake) {
		f.extra = append(f.extra,
			&wire.FromRadio{Body: &wire.FromRadio_Channel{Channel: &wire.Channel{Role: 1, Settings: &wire.ChannelSettings{UplinkEnabled: uplink}}}},
			&wire.FromRadio{Body: &wire.FromRadio_ModuleConfig{ModuleConfig: &wire.ModuleConfig{Section: &wire.ModuleConfig_Mqtt{Mqtt: mqtt}}}})
	}
}

func withStoreForward(server bool) func(*fake) {
	return func(f *fake) {
		section := &wire.ModuleConfig_StoreForward{StoreForward: &wire.StoreForwardConfig{Enabled: true, Server: server}}
		f.extra = append(f.extra, &wire.FromRadio{Body: &wire.FromRadio_ModuleConfig{ModuleConfig: &wire.ModuleConfig{Section: section}}})
	}
}

func withRole(role wire.Role) func(*fake) {
	return func(f *fake) {
		section := &wire.Config_Device{Device: &wire.DeviceConfig{Role: role}}
		f.extra = append(f.extra, &wire.FromRadio{Body: &wire.FromRadio_Config{Config: &wire.Config{Section: section}}})
	}
}

func TestFindings(t *testing.T) {
	udpOn := func(firmware string) func(*fake) {
		return func(f *fake) { f.firmware, f.network.Protocols = firmware, 1 }
	}
	for i, c := range []struct {
		change func(*fake)
		want   string
	}{
		{func(*fake) {}, ""},
		{func(f *fake) { f.firmware = "2.7.4.c1f4f79" }, ""},
		{func(f *fake) { f.firmware = "2.6.3.d28af68" }, "warning firmware-old"},
		{func(f *fake) { f.firmware = "2.6.2.31c0e8f" }, "unsafe firmware-too-old"},
		{udpOn("2.6.0"), "unsafe firmware-too-old"},
		{func(f *fake) { f.firmware = "2.5.18.89ebafc" }, "unsafe firmware-too-old"},
		{func(f *fake) { f.firmware = "custom" }, "unsafe firmware-too-old"},
		{func(f *fake) { f.firmware = "2.5.19" }, "warning firmware-old"},
		{func(f *fake) { f.own.User = &wire.User{Licensed: true} }, "unsafe ham-mode"},
		{udpOn("2.6.11"), "unsafe udp-forgeable, warning firmware-old"},
		{udpOn("2.7.0"), "unsafe udp-forgeable, warning firmware-old"},
		{udpOn("2.7.26"), "warning udp-on"},
		{func(f *fake) { f.lora.Region, f.own.User = 0, nil }, "fault region-unset"},
		{func(f *fake) { f.lora.TxEnabled = false }, "fault transmit-off"},
		{func(f *fake) { f.own.User.PublicKey = nil }, "fault no-key"},
		{withStoreForward(true), "fault store-forward-server"},
		{withStoreForward(false), ""},
		{func(f *fake) { withStoreForward(false)(f); withRole(wire.Role_ROLE_ROUTER)(f) }, "fault store-forward-server"},
		{withMQTT(&wire.MQTTConfig{Enabled: true}, true), "unsafe mqtt-publishes-dms"},
		{withMQTT(&wire.MQTTConfig{Enabled: true, EncryptionEnabled: true, JsonEnabled: true}, true), "unsafe mqtt-publishes-dms"},
		{withMQTT(&wire.MQTTConfig{Enabled: true, EncryptionEnabled: true}, true), ""},
		{withMQTT(&wire.MQTTConfig{Enabled: true}, false), ""},
		{withMQTT(&wire.MQTTConfig{}, true), ""},
		{func(f *fake) { f.security.Managed = true }, "warning managed-mode"},
		{func(f *fake) { f.lora.OverrideDutyCycle = true }, "warning duty-cycle-override"},
		{func(f *fake) { f.lora.OverrideDutyCycle, f.lora.Region = true, 1 }, ""},
		{func(f *fake) { f.lora.HopLimit = 0 }, "warning hop-limit-zero"},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			c.change(f)
			f.open()
			var got []string
			for _, finding := range f.conn.Info().Findings {
				got = append(got, fmt.Sprint(finding.Severity, " ", finding.Code))
				if finding.Problem == "" || finding.Fix == "" {
					t.Errorf("%s lacks its problem or its fix", finding.Code)
				}
			}
			equal(t, fmt.Sprint("case ", i), strings.Join(got, ", "), c.want)
		})
	}
}

func TestIncompleteHandshakeFails(t *testing.T) {
	for want, change := range map[string]func(*fake){
		"node number":      func(f *fake) { f.own.Number = 0 },
		"firmware version": func(f *fake) { f.firmware = "" },
		"LoRa settings":    func(f *fake) { f.lora = nil },
		"network settings": func(f *fake) { f.firmware, f.network = "2.6.11", nil },
	} {
		withFake(t, func(t *testing.T, f *fake) {
			change(f)
			if _, err := f.dial(); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error about the %s", err, want)
			}
			if _, err := f.pipe.Write([]byte{0}); err == nil {
				t.Error("the stream is still open")
			}
		})
	}
}

func TestHandshakeAsksABootingRadioAgain(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.habits.ignoreRequests = 3
		f.open()
		equal(t, "self", f.conn.Info().Self, "!11111111")
		if longest := f.longestWrite.Load(); longest > 256 {
			t.Errorf("a write of %d bytes overflows the input of a small board", longest)
		}
	})
}

func TestHandshakeEndsWithItsContext(t *testing.T) {
	for _, h := range []habits{{ignoreRequests: 1000}, {stopping: true}} {
		withFake(t, func(t *testing.T, f *fake) {
			f.habits = h
			start := time.Now()
			if _, err := f.dial(); !errors.Is(err, context.DeadlineExceeded) || time.Since(start) > 31*time.Second {
				t.Errorf("got %v after %v", err, time.Since(start))
			}
		})
	}
}

func TestSecretsAreNotKept(t *testing.T) {
	withFake(t, func(t *testing.T, f *fake) {
		f.security.PrivateKey = []byte("SECRET")
		f.extra = append(f.extra, &wire.FromRadio{Body: &wire.FromRadio_Channel{Channel: &wire.Channel{Settings: &wire.ChannelSettings{Key: []byte("SECRET")}}}})
		f.dump = append(f.handshake(), joined(capture(t, "handshake")[1:])...)
		f.open()
		p := f.conn.(*session).profile
		if kept := fmt.Sprintf("%s %+v", fmt.Sprint(p.network, p.mqtt, p.lora), p); strings.Contains(kept, "SECRET") || strings.Contains(kept, "meshtastic.") {
			t.Errorf("the profile holds more than it needs: %s", kept)
		}
	})
}

func TestTimeIsSetOnlyWhenUnset(t *testing.T) {
	for _, c := range []struct {
		clock   uint32
		managed bool
		want    int
	}{{0, false, 1}, {radioTime, false, 0}, {0, true, 0}} {
		withFake(t, func(t *testing.T, f *fake) {
			f.own.LastHeard, f.security.Managed = c.clock, c.managed
			f.open()
			equal(t, "writes", len(f.changes()), c.want)
			for _, change := range f.changes() {
				equal(t, "time", int64(change.GetSetTime()), time.Now().Unix())
			}
		})
	}
}

func TestBacklogAge(t *testing.T) {
	for name, c := range map[string]struct {
		clock, stamp uint32
		want         time.Duration
	}{
		"dated":                   {radioTime, radioTime - 700, 700 * time.Second},
		"heard during handshake":  {radioTime, radioTime + 2, 0},
		"heard before clock set":  {radioTime, 0, radio.UnknownAge},
		"clock unset":             {0, 0, radio.UnknownAge},
		"clock not reported":      {0, radioTime, radio.UnknownAge},
		"clock turned back since": {radioTime, radioTime + 3600, radio.UnknownAge},
	} {
		withFake(t, func(t *testing.T, f *fake) {
			f.own.LastHeard, f.backlog = c.clock, framed(fromMesh(dm("waited", c.stamp)))
			f.open()
			if m := only[radio.Message](f.events())[0]; !m.Backlog || m.Age != c.want {
				t.Errorf("%s: backlog %v, age %v, want %v", name, m.Backlog, m.Age, c.want)
			}
		})
	}
}

func TestLiveMessageIsNeverBacklog(t *testing.T) {
	live := func(t *testing.T, f *fake, stamp uint32) {
		t.Helper()
		if m := only[radio.Message](f.say(fromMesh(dm("now", stamp))))[0]; m.Backlog || m.Age != 0 {
			t.Errorf("stamp %d: %+v", stamp, m)
		}
	}
	for _, stamp := range []uint32{0, 1, radioTime - 86400, radioTime + 86400} {
		withFake(t, func(t *testing.T, f *fake) { // At once, after the radio's response.
			f.open()
			live(t, f, stamp)
		})
		withFake(t, func(t *testing.T, f *fake) { // With no response, after a silence.
			f.habits.noResponse = true
			f.open()
			time.Sleep(backlogSilence)
			live(t, f, stamp)
		})
		withFake(t, func(t *testing.T, f *fake) { // With neither.
			f.habits.noResponse = true
			f.open()
			for range 10 {
				time.Sleep(backlogLimit / 10)
				f.say(status(0, 0, 16))
			}
			live(t, f, stamp)
		})
	}
	withFake(t, func(t *testing.T, f *fake) { // Stamped with the time that we have just set.
		f.own.LastHeard, f.habits.noResponse = 0, true
		f.open()
		live(t, f, uint32(time.Now().Unix()))
	})
}
