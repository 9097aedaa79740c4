package control

import (
	"cmp"
	"os"
	"time"

	"radio-dm-gateway/adapter"
	"radio-dm-gateway/internal/gateway/link"
	"radio-dm-gateway/internal/gateway/settings"
	"radio-dm-gateway/internal/gateway/share"
	"radio-dm-gateway/radio"
)

// Snapshot is the gateway and its link at one moment.
type Snapshot struct {
	adapter.Status
	Link  link.State  `json:"link"`
	Share share.State `json:"share,omitzero"`
}

// Status waits for neither the radio, the host nor the disk.
func (s Service) Status() Snapshot {
	status := Snapshot{Status: s.Rules.Status(), Share: s.Share.State()}
	status.Faults = append(status.Faults, status.Share.Findings()...)
	if s.Link != nil {
		status.Link = s.Link.State()
	}
	return status
}

// Process says what runs a gateway, and with which settings.
type Process struct {
	// Command is the subcommand, such as "serve".
	Command  string           `json:"command"`
	Version  string           `json:"version"`
	Settings settings.Summary `json:"settings"`
	Binary   Binary           `json:"binary"`
}

// Binary is a program's file. Builds from source share a version, so this is what shows an update.
type Binary struct {
	Path     string    `json:"path"`
	Modified time.Time `json:"modified"`
}

// BinaryAt is that file as it is now. One that is gone has no time.
func BinaryAt(path string) Binary {
	file, err := os.Stat(path)
	if err != nil {
		return Binary{Path: path}
	}
	return Binary{path, file.ModTime()}
}

// OwnBinary is the running program's file.
func OwnBinary() Binary {
	path, _ := os.Executable()
	return BinaryAt(path)
}

// Inspection is all that the commands and the page read, in one call.
type Inspection struct {
	Snapshot
	Process Process `json:"process"`
	// Known are the radio's own entries for the nodes and strangers of Snapshot. Anyone in range can write their names.
	Known map[radio.NodeID]radio.Node `json:"known_to_radio"`
}

func (s Service) inspect() Inspection {
	found := Inspection{Snapshot: s.Status(), Process: s.Process, Known: map[radio.NodeID]radio.Node{}}
	// A renumbered node's entry is the one under its id on the air.
	named := map[radio.NodeID]radio.NodeID{}
	for _, stranger := range found.Strangers {
		named[stranger.ID] = stranger.ID
	}
	for _, node := range found.Nodes {
		named[cmp.Or(node.Renumbered, node.ID)] = node.ID
	}
	for _, node := range s.Rules.LastRadioNodes() {
		if id := named[node.ID]; id != "" {
			found.Known[id] = node
		}
	}
	return found
}

// Names are what the nodes and strangers call themselves.
func (i Inspection) Names() map[radio.NodeID]string {
	names := map[radio.NodeID]string{}
	for _, node := range i.Nodes {
		names[node.ID] = i.Known[node.ID].Name
	}
	for _, stranger := range i.Strangers {
		names[stranger.ID] = i.Known[stranger.ID].Name
	}
	return names
}
