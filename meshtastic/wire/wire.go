// Package wire is Meshtastic's client protocol: its messages, and the framing
// that carries them over TCP and serial.
package wire

// protoc is in Debian's protobuf-compiler.
//go:generate go build -o ../../.tools/bin/ google.golang.org/protobuf/cmd/protoc-gen-go
//go:generate protoc --plugin=../../.tools/bin/protoc-gen-go --go_out=. --go_opt=paths=source_relative wire.proto

// Broadcast is the node number that addresses everyone.
const Broadcast uint32 = 0xFFFFFFFF
