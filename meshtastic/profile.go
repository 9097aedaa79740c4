package meshtastic

import (
	"errors"
	"fmt"
	"time"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

// profile is what the handshake says of the radio, less its secrets.
type profile struct {
	number       uint32
	key          radio.Key
	user         *wire.User
	firmwareName string
	firmware     version
	clock        clock
	role         wire.Role

	lora         *wire.LoRaConfig
	network      *wire.NetworkConfig
	mqtt         *wire.MQTTConfig
	storeForward *wire.StoreForwardConfig

	managed, uplinks bool
	// airUsed is the percentage of the last hour that it spent transmitting, for whomever.
	airUsed float64
}

// clock is a reading of the radio's own clock, in Unix seconds; 0 if it is unset.
type clock struct {
	seconds uint32
	readAt  time.Time
}

// since is how long ago the radio's clock showed stamp.
func (c clock) since(stamp uint32) time.Duration {
	return time.Duration(int64(c.seconds)-int64(stamp))*time.Second + time.Since(c.readAt)
}

// earliestDate, in Unix seconds, is above any uptime, which a radio without the time stamps in its place.
const earliestDate = 10 * 365 * 24 * 3600

// when is the moment, by our clock, at which the radio's showed stamp; zero if that cannot be told.
func (c clock) when(stamp uint32) time.Time {
	age := c.since(stamp)
	if c.seconds == 0 {
		age = time.Since(time.Unix(int64(stamp), 0))
	}
	if stamp < earliestDate || age < -clockSlack {
		return time.Time{}
	}
	return time.Now().Add(-max(0, age))
}

// learn takes in one frame of the handshake.
func (p *profile) learn(frame *wire.FromRadio) {
	switch body := frame.GetBody().(type) {
	case *wire.FromRadio_Identity:
		*p = profile{number: body.Identity.GetNumber()}
	case *wire.FromRadio_Metadata:
		p.firmwareName = radio.Printable(string(body.Metadata.GetFirmware()))
		p.firmware = parseVersion(p.firmwareName)
	case *wire.FromRadio_Node:
		// The list may repeat our own entry, with an older time.
		if user := body.Node.GetUser(); body.Node.GetNumber() == p.number && p.clock.readAt.IsZero() {
			p.user, p.airUsed = user, float64(body.Node.GetMetrics().GetAirUsed())
			p.key = keyOf(user.GetPublicKey())
			p.clock = clock{body.Node.GetLastHeard(), time.Now()}
		}
	case *wire.FromRadio_Channel:
		p.uplinks = p.uplinks || body.Channel.GetRole() != 0 && body.Channel.GetSettings().GetUplinkEnabled()
	case *wire.FromRadio_Config:
		p.learnConfig(body.Config)
	case *wire.FromRadio_ModuleConfig:
		switch section := body.ModuleConfig.GetSection().(type) {
		case *wire.ModuleConfig_Mqtt:
			p.mqtt = section.Mqtt
		case *wire.ModuleConfig_StoreForward:
			p.storeForward = section.StoreForward
		}
	}
}

func (p *profile) learnConfig(config *wire.Config) {
	switch section := config.GetSection().(type) {
	case *wire.Config_Device:
		p.role = section.Device.GetRole()
	case *wire.Config_Lora:
		p.lora = section.Lora
	case *wire.Config_Network:
		p.network = section.Network
	case *wire.Config_Security:
		p.managed = section.Security.GetManaged()
		if p.key.IsZero() {
			p.key = keyOf(section.Security.GetPublicKey())
		}
	}
}

// check refuses a handshake that lost a frame on which safety or pacing rests.
func (p *profile) check() error {
	var missing string
	switch {
	case !isNode(p.number):
		return errors.New("the radio's own node number cannot be read")
	case p.firmwareName == "":
		missing = "firmware version"
	case p.lora == nil:
		missing = "LoRa settings"
	case p.network == nil && p.firmware.before(clearsOrMarksUDP):
		missing = "network settings"
	default:
		return nil
	}
	return fmt.Errorf("the radio's configuration came without its %s", missing)
}

// canSend reports whether the radio transmits encrypted direct messages at all.
func (p *profile) canSend() bool {
	return p.lora.GetRegion() != regionUnset && p.lora.GetTxEnabled() && !p.user.GetLicensed()
}

func (p *profile) info(m modem) radio.Info {
	region := regionOf(p.lora.GetRegion())
	return radio.Info{
		Self:      nodeID(p.number),
		Key:       p.key,
		Name:      radio.Printable(string(p.user.GetLongName())),
		Family:    family,
		Firmware:  p.firmwareName,
		Region:    region.name,
		Modem:     m.String(),
		DutyCycle: region.dutyCycle,
		Findings:  p.findings(),
		Cost:      m.cost,
	}
}
