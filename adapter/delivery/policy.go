package delivery

import "time"

// Policy is every number that delivery chooses for itself. Its waits are
// multiples of the path's round trip and of the firmware's retransmission
// interval, so they fit any preset.
type Policy struct {
	// ShortestGap keeps clear of firmware that drops a text within 2 s of the last.
	ShortestGap time.Duration
	// RoundTrips is how long a packet has the path to itself. Where the reader's radio repeats a lost
	// acknowledgement it is RepeatedAckTrips, by the relays: behind one or two, waiting for that saves a resend.
	RoundTrips       float64
	RepeatedAckTrips [4]float64
	// After a relay's echo the firmware says no more, and a part is due again in so many round trips and retransmission intervals.
	EchoRoundTrips, EchoRetries, EchoRetriesPerRelay float64
	// OnceTries of a part go without the firmware's repeats, where it makes those blindly.
	// Past OnceRelays, too few single packets get through and back.
	OnceTries, OnceRelays int
	// QuietPackets unacknowledged, a node holds up the others only while our own radio is busy with it.
	QuietPackets int
	// RerouteAfter counts transmissions, since only some firmware repeats a packet by itself.
	// After so many with no acknowledgement the radio looks for another route.
	RerouteAfter int
	// PauseAfter packets more, and PausePerRelay for each relay past the first, each waits a pause that doubles.
	PauseAfter, PausePerRelay int
	FirstPause, LongestPause  time.Duration

	// SilentShare of the hour may go unacknowledged, for at most SilentFor, before a node is only searched for.
	SilentShare float64
	SilentFor   time.Duration
	// SilentTransmissions bound it on a fast preset, with half as many again for each relay past the first.
	SilentTransmissions int
	// SearchShare of each hour goes on that search, with a packet every ShortestSearch at most.
	// The first comes SearchHeadStart times sooner, and the waits then double.
	// In the first hour, silence and search have FirstHourShare between them.
	SearchShare, FirstHourShare float64
	ShortestSearch              time.Duration
	SearchHeadStart             int
	// TrialPackets go to a node that was only overheard, ever more rarely from TrialWait on: it may be heard and not hear.
	TrialPackets int
	TrialWait    time.Duration

	// RefusalPause follows a packet that our own radio would not take, and doubles.
	RefusalPause, LongestRefusalPause time.Duration
	// KeyExchange is time for the peer to get the key that our radio announces at most once a minute.
	KeyExchange time.Duration
	// ReceiptMemory is how long a late acknowledgement is honoured.
	ReceiptMemory time.Duration

	// The firmware holds back its own chatter when others fill these percentages of the channel, and so do we.
	BusyChannel, CrowdedChannel float64
	// LowShare of the hour is what is left when the person is warned.
	LowShare float64
}

// DefaultPolicy is the one that the benchmarks measure.
var DefaultPolicy = Policy{
	ShortestGap: 2500 * time.Millisecond, RoundTrips: 1.2, RepeatedAckTrips: [4]float64{1.2, 1.5, 1.3, 1.05},
	EchoRoundTrips: 1, EchoRetries: 1, EchoRetriesPerRelay: 1, OnceTries: 2, OnceRelays: 2, QuietPackets: 2,
	RerouteAfter: 6, PauseAfter: 6, PausePerRelay: 4, FirstPause: 10 * time.Second, LongestPause: time.Minute,
	SilentShare: 0.14, SilentFor: 10 * time.Minute, SilentTransmissions: 36,
	SearchShare: 0.09, FirstHourShare: 0.175, ShortestSearch: 170 * time.Second, SearchHeadStart: 12,
	TrialPackets: 2, TrialWait: 5 * time.Minute,
	RefusalPause: 10 * time.Second, LongestRefusalPause: 10 * time.Minute,
	KeyExchange: 30 * time.Second, ReceiptMemory: 15 * time.Minute,
	BusyChannel: 25, CrowdedChannel: 40, LowShare: 0.15,
}

// What is promised to the person, and so is no policy.
const (
	keptFor = 24 * time.Hour
	// lineLifetime ends a line that is not kept, and a notice's wait for a crowded channel.
	lineLifetime = 10 * time.Minute
	// lateAfter is the age from which a text shows it.
	lateAfter = 2 * time.Minute
	// worthTelling is the shortest wait for airtime that gets a line.
	worthTelling = time.Minute
	// KeptLimit bounds a node's undelivered replies, and again its notices.
	KeptLimit = 10
	// lineLimit bounds a node's waiting lines of each class.
	lineLimit = 4
	// smallestPart still holds each of the gateway's own lines.
	smallestPart = 64
	// shortAnswer is the size of an ordinary one-packet answer.
	shortAnswer = 120
	urgentADay  = 3
	// alertsAnHour is how many parts of alerts go to a node, with their retries, however full the hour is.
	alertsAnHour = 20
)

// doubled is first, doubled so many times, up to longest.
func doubled(first time.Duration, times int, longest time.Duration) time.Duration {
	return min(first<<min(times, 12), longest)
}
