package ble

import (
	"errors"
	"fmt"

	"github.com/godbus/dbus/v5"

	"radio-dm-gateway/radio"
)

// Fault is a cause for which Bluetooth does not reach a radio, with its remedy.
type Fault radio.Finding

func (f *Fault) Error() string { return f.Problem + " " + f.Fix }

func fault(code, problem, fix string) *Fault {
	return &Fault{Code: "bluetooth-" + code, Severity: radio.Fault, Problem: problem, Fix: fix}
}

// The faults. An error that wraps one may add what BlueZ said.
var (
	ErrNoBlueZ = fault("no-service", "BlueZ, the system's Bluetooth service, is not running.",
		"Install the package bluez, then run: systemctl enable --now bluetooth. A container needs the host's D-Bus socket.")
	ErrForbidden = fault("forbidden", "This user may not use Bluetooth.", "Add the user to the group bluetooth, then log in again.")
	ErrNoAdapter = fault("no-adapter", "This machine has no Bluetooth adapter.", "Plug one in.")
	ErrOff       = fault("off", "The Bluetooth adapter is off, and cannot be switched on.", "Leave flight mode, or run: rfkill unblock bluetooth.")
	ErrNotPaired = fault("not-paired", "This machine is not paired with that radio.", "Run radio-dm-gateway setup at a terminal, and type the radio's PIN.")
	ErrAmbiguous = fault("ambiguous", "More than one radio has that name, which any device can copy.", "Name the radio by its address.")
	// A radio stops advertising once it has a client, so nothing tells these causes apart.
	ErrOutOfReach = fault("out-of-reach", "The radio is not heard over Bluetooth: it is off or out of range, or a phone is connected to it.",
		"Disconnect the phone app, or bring the radio closer. On an ESP32, Wi-Fi switches Bluetooth off.")
	ErrBondLost = fault("bond-lost", "The radio answers but drops each connection, as it does once it has forgotten the pairing.",
		"If it was reset or reflashed, run radio-dm-gateway setup and pair again. If not, its signal is too weak, or another device is copying its address.")
	ErrBusy        = fault("busy", "Another program on this machine is using the radio over Bluetooth.", "Close it.")
	ErrWrongDevice = fault("wrong-device", "That device is not a radio of the family that the URL names.", "Write ble:// for Meshtastic, and meshcore+ble:// for MeshCore.")
	ErrSmallMTU    = fault("small-mtu", "The Bluetooth link would cut the radio's messages short.", "Update the radio's firmware, and remove any ExchangeMTU line from BlueZ's main.conf.")
)

// errorName is the D-Bus name of err, if it has one.
func errorName(err error) string {
	busErr, _ := errors.AsType[dbus.Error](err)
	return busErr.Name
}

// explain gives the errors that any call may meet their Fault.
func explain(err error) error {
	switch name := errorName(err); {
	case name == "org.freedesktop.DBus.Error.AccessDenied":
		return ErrForbidden
	case name == "org.freedesktop.DBus.Error.ServiceUnknown", name == "org.freedesktop.DBus.Error.NameHasNoOwner", name == "org.freedesktop.DBus.Error.NoReply":
		return ErrNoBlueZ
	case name == "org.bluez.Error.NotPermitted" && err.Error() == "Not paired":
		return ErrBondLost
	}
	return err
}

func because(fault *Fault, cause any) error { return fmt.Errorf("%w (%v)", fault, cause) }
