package meshtastic

import (
	"context"
	"math"
	"math/bits"

	"google.golang.org/protobuf/proto"

	"radio-dm-gateway/meshtastic/wire"
	"radio-dm-gateway/radio"
)

const (
	unitsPerDegree  = 1e7
	metresPerDegree = 111_320
	// finestBlur, in low bits, is 6 m. Fewer zeros than that come about by chance.
	finestBlur = 9
	// The firmware cannot read a waypoint whose name is longer.
	maxWaypointName = 29
)

// positionOf returns nil for no position, or one that is not on Earth.
//
// A sender blurs its position to the middle of a cell, which leaves a one and then the same run of zeros
// in both numbers. That is read here, since before 2.8 the radio's list drops the field for the precision.
func positionOf(reported *wire.Position) *radio.Position {
	north, east := reported.GetLatitude(), reported.GetLongitude()
	position := &radio.Position{Latitude: float64(north) / unitsPerDegree, Longitude: float64(east) / unitsPerDegree}
	if north == 0 && east == 0 || math.Abs(position.Latitude) > 90 || math.Abs(position.Longitude) > 180 {
		return nil
	}
	zeros := bits.TrailingZeros32(uint32(north))
	if zeros < finestBlur || zeros != bits.TrailingZeros32(uint32(east)) {
		return position
	}
	halfCell := math.Exp2(float64(zeros)) / unitsPerDegree
	toCorner := math.Hypot(1, math.Cos(position.Latitude*math.Pi/180)) * halfCell * metresPerDegree
	// More decimals would claim what the sender withheld.
	scale := math.Pow(10, math.Ceil(1-math.Log10(halfCell)))
	return &radio.Position{
		Latitude:     math.Round(position.Latitude*scale) / scale,
		Longitude:    math.Round(position.Longitude*scale) / scale,
		WithinMetres: int(math.Ceil(toCorner + metresPerDegree/scale)),
	}
}

// waypointOf gives every try the same id, so that a repeat makes no second mark.
func waypointOf(packet radio.Packet) []byte {
	units := func(degrees float64) *int32 { return new(int32(math.Round(degrees * unitsPerDegree))) }
	mark := packet.Waypoint
	payload, _ := proto.Marshal(&wire.Waypoint{ // It has no field that can fail.
		Id: uint32(packet.Since.UnixMilli()), Latitude: units(mark.Latitude), Longitude: units(mark.Longitude),
		Expires: math.MaxInt32, Name: []byte(clip([]byte(mark.Name), maxWaypointName)),
	})
	return payload
}

// locate asks a node for its position, with an empty one of ours.
func (s *session) locate(ctx context.Context, to uint32, packet radio.Packet) error {
	s.mu.Lock()
	id := s.tries.add(&try{to: to, ours: true})
	s.mu.Unlock()
	return s.send(ctx, nil, packetFrame(&wire.Packet{
		From: s.profile.number, To: to, Id: id, HopLimit: s.modem.hopsFor(packet),
		Body: &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_POSITION, WantResponse: true}},
	}))
}
