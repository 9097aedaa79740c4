package words

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"radio-dm-gateway/radio"
)

// What the gateway says of the commands between people.
const (
	LineTellWhat       = "Not sent. Say /tell, a name and your message."
	LineTellSelf       = "Not sent. That is you."
	LineNoLocating     = "You may ask only where you are: /where."
	LineNobodyAlerted  = "NO ALERT SENT: nobody is set up to get it. Seek other help."
	LineNoAlertRaised  = "No alert sent. To alert people, say /sos."
	LineNobodyToAlert  = "Check-in NOT set: there is nobody to alert."
	LineCheckInWhen    = "Not set. Say /checkin 19:00 or /checkin 3h (1m to 7d), or /safe."
	LineNoCheckIn      = "No check-in is set. Say /checkin 19:00 or /checkin 3h."
	LineNothingToClear = "You have no check-in or alert. Nothing will go off."
	LineCleared        = "Check-in cleared. No alert will go out."
	LineSafe           = "You are marked safe."
	LineMissed         = "You missed your check-in. /safe calls it off."
	LineStillAlarmed   = "Your earlier alert stands until /safe."
	LineNotSaved       = "The gateway cannot write its disk, so a restart would undo that."

	NoPosition  = "No position known."
	SentEarlier = "(delayed)"
	ByAgent     = "The agent set this: "
	// OnlyThePerson is for the agent.
	OnlyThePerson = "This person has a check-in or an alert already. Only they can move or clear it, with /checkin or /safe."
)

// Says stands before a person's own words, which run to the end of the packet.
func Says(name string) string { return name + " says: " }

// Passed is the gateway's words, and after them a person's. Either may be empty.
func Passed(head, name, said string) string {
	if said == "" {
		return head
	}
	return strings.TrimLeft(head+" "+Says(name)+said, " ")
}

// NoSuchPerson says who there is.
func NoSuchPerson(labels []string) string {
	if len(labels) == 0 {
		return "Nobody else is on this gateway."
	}
	return "Nobody has that name. There is: " + list(labels) + "."
}

// NeverWrote is for a person whose key is not pinned.
func NeverWrote(name string) string {
	return "Not sent. " + name + " must first send the gateway one message."
}

// SOS opens an alert that a person raised.
func SOS(name string, delayed bool) string {
	if delayed {
		return "🔔 SOS from " + name + ", sent some time ago."
	}
	return "🔔 SOS from " + name + "."
}

// Missed opens the alert for a check-in.
func Missed(name string, silent time.Duration, heard, linkUp bool) string {
	line := "🔔 " + name + " missed a check-in. Last heard: unknown."
	if heard {
		line = "🔔 " + name + " missed a check-in. Last heard " + Span(silent) + " ago."
	}
	if !linkUp {
		line += " The base radio was offline, and could not hear them."
	}
	return line
}

// AllClear also makes sense to one whom the alert never reached.
func AllClear(name string) string {
	return "All clear: " + name + " is safe, and has called off the alert."
}

// CheckInDue gives a span, which is right whatever the clocks and time zones.
func CheckInDue(left time.Duration) string {
	return "Check-in due in " + exactSpan(left) + ". Say /safe by then, or the alert goes out."
}

// Reminder comes before a check-in is due.
func Reminder(left time.Duration) string {
	return "Reminder: check-in due in " + exactSpan(left) + ". Say /safe, or /checkin 1h for more time."
}

func exactSpan(d time.Duration) string {
	if d = d.Round(time.Second); d < time.Hour {
		return Span(d)
	}
	return strings.TrimSuffix(fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute), " 0 min")
}

// Reach is who has a text, who may have it, who has not yet and who never will.
type Reach struct{ Has, Unconfirmed, Trying, Failed []string }

// Report is for the text's sender.
func (r Reach) Report(what string) string {
	line := what + " has reached nobody."
	if len(r.Has) > 0 {
		line = what + " reached " + list(r.Has) + "."
	} else if len(r.Unconfirmed) > 0 {
		line = what + " is not confirmed by anyone."
	}
	add := func(lead string, labels []string) {
		if len(labels) > 0 {
			line += lead + list(labels) + "."
		}
	}
	add(" Sent, but unconfirmed: ", r.Unconfirmed)
	add(" Not yet, still trying: ", r.Trying)
	add(" Cannot reach: ", r.Failed)
	return line
}

// TellReport is Report for one recipient.
func TellReport(r Reach, said string) string {
	switch re := Re(said); {
	case len(r.Has) > 0:
		return re + "It reached " + r.Has[0] + "."
	case len(r.Unconfirmed) > 0:
		return re + "Sent to " + r.Unconfirmed[0] + ", but unconfirmed."
	case len(r.Trying) > 0:
		return re + "Not yet at " + r.Trying[0] + ". Kept for 24 h."
	default:
		return re + "It could not be delivered to " + r.Failed[0] + "."
	}
}

func list(labels []string) string {
	const most = 12
	if len(labels) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(labels[:most], ", "), len(labels)-most)
	}
	return strings.Join(labels, ", ")
}

// Old is a position's age.
func Old(age time.Duration, known bool) string {
	if !known {
		return "age unknown"
	}
	return Span(age) + " old"
}

// Position has no more digits than its sender gave, and none below a metre.
func Position(p radio.Position, old string) string {
	degrees := func(d float64) string { return strconv.FormatFloat(math.Round(d*1e5)/1e5, 'f', -1, 64) }
	if p.WithinMetres > 0 {
		old = "within " + distance(float64(p.WithinMetres), math.Ceil) + ", " + old
	}
	return fmt.Sprintf("At %s, %s (%s, unverified).", degrees(p.Latitude), degrees(p.Longitude), old)
}

// Way gives no bearing that the two positions' blur could reverse, and degrees only where there is none.
func Way(metres, blur, bearing float64, from string) string {
	const fix = 20 // metres, for two receivers' own error
	point := strings.Fields("N NE E SE S SW W NW")[int(bearing/45+0.5)%8]
	switch {
	case metres <= blur+fix:
		return "Within " + distance(metres+blur+fix, math.Ceil) + " of " + from + "."
	case blur > 0:
		return fmt.Sprintf("%s to %s roughly %s of %s.", distance(metres-blur, math.Floor), distance(metres+blur, math.Ceil), point, from)
	}
	return fmt.Sprintf("%s %s (%d° true) of %s.", distance(metres, math.Round), point, int(bearing+0.5)%360, from)
}

func distance(metres float64, round func(float64) float64) string {
	switch {
	case metres < 990:
		return fmt.Sprintf("%.0f m", 10*round(metres/10))
	case metres < 9900:
		return fmt.Sprintf("%.1f km", round(metres/100)/10)
	}
	return fmt.Sprintf("%.0f km", round(metres/1000))
}
