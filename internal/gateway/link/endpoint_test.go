package link

import (
	"strings"
	"testing"

	"radio-dm-gateway/radio"
)

var drivers = []radio.Driver{{Name: "Plain", Port: 4403}, {Name: "Other", SchemePrefix: "meshcore+", Port: 5000}}

func TestParseURL(t *testing.T) {
	for text, want := range map[string]string{
		"tcp://radio.local":                     "tcp://radio.local:4403",
		" TCP://10.0.0.2:65535/\r\n":            "tcp://10.0.0.2:65535",
		"tcp://[fd00::1]":                       "tcp://[fd00::1]:4403",
		"tcp://[fe80::1%25eth0]:1":              "tcp://[fe80::1%25eth0]:1",
		"MeshCore+TCP://radio":                  "meshcore+tcp://radio:5000",
		"serial:///dev/ttyUSB0":                 "serial:///dev/ttyUSB0",
		"serial://dev/ttyACM0":                  "serial:///dev/ttyACM0",
		"Serial://COM3":                         "serial://COM3",
		"meshcore+serial:///dev/by-path/0:1.0a": "meshcore+serial:///dev/by-path/0:1.0a",
	} {
		if got, err := ParseURL(text, drivers); err != nil || got.String() != want {
			t.Errorf("%q is %v (%v), want %s", text, got, err, want)
		}
	}
}

func TestParseURLNamesTheFaultButNoSecret(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "write tcp://",
		"10.0.0.2":                   "write tcp://",
		"udp://radio":                `"udp://"`,
		"tcp://":                     "tcp://host",
		"tcp://a b":                  "tcp://host",
		"tcp://radio:port":           "tcp://host:port",
		"tcp://radio:0":              "1 to 65535",
		"tcp://radio:":               "1 to 65535",
		"tcp://radio:65536":          "1 to 65535",
		"tcp://fd00::1":              "brackets",
		"tcp://radio/path":           "path",
		"tcp://radio?token=hunter2":  "query",
		"tcp://me:hunter2@radio":     "password",
		"tcp://me:a/b@hunter2@radio": "password",
		"http://me:hunter2@radio":    `"http://"`,
		"me:hunter2@radio":           "write tcp://",
		"me:hunter2://x@radio":       "write tcp://",
		"ble://radio?pin=hunter2":    "ble://radio?***",
		"serial://":                  "name a port",
		"serial://me:hunter2@COM3":   "name a port",
	} {
		if _, err := ParseURL(text, drivers); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestABluetoothRadioIsAnAddressOrANameOnLinuxOnly(t *testing.T) {
	for text, want := range map[string]string{
		"c0:1a:22:33:44:5f/": "C0:1A:22:33:44:5F", "C0-1A-22-33-44-5F": "C0:1A:22:33:44:5F", " MeshCore-My roof": "MeshCore-My roof",
		"": "", "123456@radio": "", "radio?pin=123456": "", "a\x1bb": "",
	} {
		if got, err := bluetoothAddress(text, "linux"); got != want || (err != nil) != (want == "") {
			t.Errorf("%q is %q (%v), want %q", text, got, err, want)
		}
	}
	if _, err := bluetoothAddress("radio", "darwin"); err == nil || !strings.Contains(err.Error(), "Bluetooth only on Linux, not on darwin") {
		t.Errorf("on macOS: %v", err)
	}
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{"tcp://a:1", "tcp://[::1]", "serial:///dev/x", "meshcore+tcp://b", "ble://a/ /"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		endpoint, err := ParseURL(text, drivers)
		if err != nil {
			return
		}
		if again, err := ParseURL(endpoint.String(), drivers); err != nil || again.Address != endpoint.Address {
			t.Errorf("%q is %v, which reads back as %v (%v)", text, endpoint, again, err)
		}
	})
}
