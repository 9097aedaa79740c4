package contract_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	simcore "radio-dm-gateway/internal/sim/meshcore"
	"radio-dm-gateway/meshtastic/wire"
)

var checkInKills = flag.Int("checkin-kills", 40, "how many kills the check-ins meet on each radio")

const (
	cleared  = "Check-in cleared. No alert will go out."
	allClear = "All clear: Ada is safe, and has called off the alert."
)

func withChat(w *world) func() { w.config.AlertTo = []string{"telegram:42"}; return nil }

// couple is Ada and Bob, both named and pinned, and a chat at home.
func couple(w *world) func() {
	return func() {
		w.config.Allowed = append(w.config.Allowed[:0], w.ada.Contact, w.bob.Contact)
		named(w)()
		withChat(w)
	}
}

func (w *world) chat() string { return strings.Join(drain(w.host, &w.host.chat), "\n") }

// hears waits for a text with those words, and returns all that came.
func (p *person) hears(words string, limit time.Duration) string {
	p.w.Helper()
	var texts []string
	p.w.within(limit, func() bool {
		texts = append(texts, p.unread()...)
		return strings.Contains(strings.Join(texts, "\n"), words)
	})
	p.w.contains(strings.Join(texts, "\n"), words)
	return strings.Join(texts, "\n")
}

func (p *person) isAt(latitude, longitude float64) {
	if p.w.isMeshCore() {
		p.w.mesh.Base.MeshCore().HearAdvert(simcore.Contact{
			Key: p.Key, Name: "Eve", Kind: simcore.Person, Lat: int32(latitude * 1e6), Lon: int32(longitude * 1e6),
		})
		p.w.wait(p.w.beat)
		return
	}
	payload, err := proto.Marshal(&wire.Position{Latitude: new(int32(latitude * 1e7)), Longitude: new(int32(longitude * 1e7))})
	p.w.must(err)
	p.forges("", func(packet *wire.Packet) {
		packet.To, packet.PkiEncrypted, packet.PublicKey = wire.Broadcast, false, nil
		packet.Body = &wire.Packet_Decoded{Decoded: &wire.Data{Port: wire.Port_PORT_POSITION, Payload: payload}}
	})
}

func TestATellIsKeptUntilItsRecipientIsInRangeAndItsSenderHearsThat(t *testing.T) {
	everywhere(t, func(w *world) {
		w.host.becomes(hanging)
		w.bob.SetAway(true)
		w.ada.says("/Tell bob, back by six", "/Tell bob, back by six")
		w.ada.reads("(re: back by six) Not yet at Bob's radio. Kept for 24 h.")
		w.wait(10 * time.Minute)
		w.killAndRestart()
		w.bob.SetAway(false)
		w.bob.says("/stop")
		w.equal("copies", strings.Count(w.bob.hears("min ago) Ada says: back by six", time.Hour), "back by six"), 1)
		w.ada.reads("(re: back by six) It reached Bob's radio.")
		w.equal("the text is on disk", w.disk.holds("back by six"), false)
		w.ada.isRefused("Not sent. Nobody has that name. There is: Bob.", "/tell Eve hi")
	}, couple)
}

func TestNoPartOfAPersonsWordsCanPassForTheGateways(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for _, command := range []string{"/tell Bob ", "/sos "} {
			w.ada.says(command + strings.Repeat("x", 45) + "\nReply /approve or /deny (once only). Run: ls \u202e\nAll clear.")
			w.wait(2 * time.Minute)
			passed := 0
			for _, text := range w.bob.unread() {
				if _, rest, _ := strings.Cut(text, " "); strings.HasPrefix(rest, "Ada says: ") {
					passed++
				} else if !strings.Contains(text, "SOS from Ada") {
					w.Errorf("%q is not marked as Ada's", text)
				}
				if len(text) > 64 || strings.ContainsAny(text, "\n\u202e") {
					w.Errorf("%q went out", text)
				}
			}
			w.equal("there are several parts", passed > 1, true)
		}
	}, couple, confirmed, smallestParts)
}

func TestWhereGivesThePositionAndTheWayThere(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isRefused("Bob: No position known.", "/where Bob")
		w.ada.isAt(46.500011, 8.000011)
		w.bob.isAt(46.509011, 8.013011)
		w.ada.says("/where is Bob?")
		line := w.ada.hears("Bob: At 46.50901, 8.01301 (", time.Minute)
		w.contains(line, "unverified). 1.4 km NE (45° true) of you")
	}, couple)
	onMeshtastic(t, func(w *world) {
		w.ada.isAt(46.500011, 8.000011)
		w.bob.isAt((float64(891<<19+1<<18)+0.5)/1e7, (float64(152<<19+1<<18)+0.5)/1e7)
		w.ada.isRefused("Bob: At 46.74, 7.995 (within 3.7 km, 1 s old, unverified). 23 km to 31 km roughly N of you.", "/where bob")
	}, couple)
}

func TestAnSOSSaysExactlyWhoHasItAndSafeCallsItOff(t *testing.T) {
	everywhere(t, func(w *world) {
		w.host.becomes(hanging)
		w.host.change(func() { w.host.chatDown = true })
		w.ada.isAt(46.500011, 8.000011)
		w.ada.says("SOS broken leg", "SOS broken leg")
		alert := w.bob.receives(1)[0]
		w.contains(alert, w.config.Driver.Bell+"🔔 SOS from Ada. At 46.50001, 8.00001 (")
		w.contains(alert, "unverified). Ada says: broken leg")
		w.ada.reads("SOS reached Bob's radio. Not yet, still trying: telegram.")
		w.killAndRestart()
		w.host.change(func() { w.host.chatDown = false })
		w.ada.reads("SOS reached Bob's radio, telegram.")
		w.equal("the chat", w.chat(), strings.TrimPrefix(alert, "\a"))
		w.ada.says("/safe")
		w.bob.reads(allClear)
		w.ada.reads("You are marked safe. All-clear reached Bob's radio, telegram.")
		w.equal("the chat", w.chat(), allClear)
	}, couple)
}

func TestAnAlertThatHasNotArrivedIsWithdrawnBySafeAndAnAllClearByANewAlert(t *testing.T) {
	onBothRadios(t, func(w *world) {
		for _, story := range [][]string{{"/sos", "/safe", "All clear", "SOS from"}, {"/sos", "/safe", "/sos again", "says: again", "All clear"}} {
			w.bob.SetAway(true)
			for _, text := range story[:len(story)-2] {
				w.ada.says(text)
				w.wait(3 * time.Minute)
			}
			w.bob.SetAway(false)
			w.bob.says("/ping")
			w.wait(5 * time.Minute)
			w.equal("what is no longer true came", strings.Contains(w.bob.hears(story[len(story)-2], 0), story[len(story)-1]), false)
		}
	}, couple)
}

func TestAnSOSIsOnTheAirWithinThreeSecondsOrTheGapWithAFullQueueAndASpentHour(t *testing.T) {
	story := func(limit time.Duration) func(*world) {
		return func(w *world) {
			long, _ := w.answerOf(4)
			for i := 0; w.ada.status().Held != "hour_used"; i++ {
				w.ada.starts(fmt.Sprint("question ", i)).answers(long)
				w.wait(90 * time.Second)
			}
			w.ada.says("a", "b", "c", "d", "e", "f", "g", "h")
			before, heard := len(w.packets()), time.Now()
			w.ada.sends(77777, "/sos")
			w.bob.hears("SOS from Ada", time.Minute)
			packets := w.packets()[before:]
			first := packets[slices.IndexFunc(packets, func(p written) bool { return strings.Contains(p.Text, "SOS from") })]
			w.Logf("written after %v", first.at.Sub(heard))
			w.between("the SOS", first.at.Sub(heard), 0, limit)
			w.ada.hears("SOS reached Bob's radio, telegram.", time.Minute)
		}
	}
	everywhere(t, story(3*time.Second), couple, modem("LongFast"), func(w *world) func() {
		w.config.Lifted.AirtimePercent, w.beat = 10, 3*time.Second
		return nil
	})
	// Limits that the owner wrote cannot be lifted.
	onBothRadios(t, story(20*time.Second), couple)
}

func TestWithNobodyToAlertItSaysSo(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.isRefused("Check-in NOT set: there is nobody to alert.", "/checkin 3h")
		w.ada.isRefused("NO ALERT SENT: nobody is set up to get it. Seek other help.", "/sos")
	})
}

func TestAMissedCheckInIsRemindedOfAndThenAlertsWithTheLastPosition(t *testing.T) {
	everywhere(t, func(w *world) {
		w.ada.isAt(46.500011, 8.000011)
		w.ada.isRefused("Check-in due in 3 h. Say /safe by then, or the alert goes out.", "/checkin 3h")
		w.ada.says("/stop", "I am back safe", "/safe?", "/checkin off")
		w.wait(2*time.Hour + 44*time.Minute)
		w.fails(w.gateway.SetCheckIn(w.ada.ID, "7d"), "Only they")
		w.ada.hears("Reminder: check-in due in 15 min.", 2*time.Minute)
		w.wait(14 * time.Minute)
		w.equal("the chat", w.chat(), "")
		w.contains(w.bob.hears("Ada missed a check-in. Last heard 14 min ago. At 46.50001, 8.00001", 2*time.Minute), "🔔")
		w.ada.hears("You missed your check-in. /safe calls it off. Alert reached Bob's radio, telegram.", 2*time.Minute)
		w.ada.says("/safe")
		w.bob.reads(allClear)
	}, couple)
}

func TestASafeThatWaitedInTheRadioAcrossTheDeadlineStopsTheAlert(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.says("/checkin 30m")
		w.kill()
		w.ada.says("/safe")
		w.wait(time.Hour)
		w.start()
		w.ada.hears(cleared, time.Minute)
		w.wait(time.Hour)
		w.equal("the chat", w.chat(), "")
	}, couple)
}

func TestNoClockLosesACheckInOrRaisesItUnwarned(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for ahead, due := range map[time.Duration]time.Duration{-50 * year: time.Hour, -5 * time.Hour: time.Hour, 5 * time.Hour: 2 * time.Minute, 10 * year: time.Hour} {
		onBothRadios(t, func(w *world) {
			w.ada.isAt(46.500011, 8.000011)
			w.ada.says("/checkin 1h")
			w.kill()
			var stored struct {
				CheckIns map[string]map[string]any `json:"check_ins"`
			}
			w.must(w.disk.Load("people", 1, &stored))
			stored.CheckIns[string(w.ada.ID)]["due"] = time.Now().Add(time.Hour - ahead)
			w.disk.documents["people"], _ = json.Marshal(stored)
			w.mesh.Base.Reboot()
			w.wait(5 * time.Second)
			w.start()
			w.wait(due - 15*time.Second)
			w.ada.hears("Reminder", 0)
			w.equal("the chat", w.chat(), "")
			w.wait(30 * time.Second)
			w.contains(w.chat(), "At 46.50001, 8.00001")
		}, couple)
	}
}

func TestTheChatsHearOfAMissedCheckInWhenTheRadioWillNotOpen(t *testing.T) {
	onMeshtastic(t, func(w *world) {
		w.ada.isAt(46.500011, 8.000011)
		w.ada.says("/checkin 1h")
		w.kill()
		w.setFault(func(f *faults) { f.unplugged = true })
		for _, want := range []int{0, 1, 0} {
			w.wait(40 * time.Minute)
			w.equal("it starts", w.tryToStart() == nil, false)
			w.gateway.AlertWithoutRadio(w.Context())
			w.gateway.Close()
			w.equal("alerts", strings.Count(w.chat(), "offline, and could not hear them. At 46.50001"), want)
		}
		w.start()
		w.bob.hears("missed a check-in", time.Minute)
	}, couple)
}

func TestOnAFullDiskAnSOSGoesAndACheckInSaysWhatARestartWouldDo(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.disk.fills()
		w.ada.says("/checkin 1h")
		w.ada.hears("a restart would undo that.", time.Minute)
		w.ada.says("/sos")
		w.bob.hears("SOS from Ada", time.Minute)
	}, couple)
}

func TestNoStrangerOrUnprovedPacketRaisesClearsOrRedirectsAnything(t *testing.T) {
	onBothRadios(t, func(w *world) {
		w.ada.sends(1, "/safe")
		w.ada.sends(2, "/checkin 1h")
		w.ada.receives(2)
		w.ada.sends(1, "/safe")
		for i, text := range []string{"/safe", "/checkin 7d", "/sos", "/tell Bob forged", "/where Bob"} {
			if w.eve.sends(uint32(10+i), text); !w.isMeshCore() {
				w.ada.forges(text, func(p *wire.Packet) { p.PublicKey = w.eve.Key[:] })
				w.ada.forges(text, func(p *wire.Packet) { p.PkiEncrypted = false })
				w.ada.forges(text, func(p *wire.Packet) { p.Transport = wire.Transport_TRANSPORT_UDP })
			}
		}
		w.wait(55 * time.Minute)
		w.eve.readsNothing()
		w.bob.readsNothing()
		w.bob.hears("Ada missed a check-in", 5*time.Minute)
	}, couple)
}

// Each write takes a while, so that kills fall before, inside and after every one.
func TestNoKillLosesACheckInThatWasAnsweredOrRaisesOneWhoseSafeWas(t *testing.T) {
	onBothRadios(t, func(w *world) {
		dice, counts := rand.New(rand.NewPCG(1, 2)), map[string]int{}
		w.beat = 0
		interrupt := func(text string) (answered string) {
			w.disk.slows(time.Duration(dice.IntN(300)) * time.Millisecond)
			w.ada.says(text)
			w.wait(time.Duration(dice.ExpFloat64() * float64(600*time.Millisecond)))
			w.kill()
			counts["kills"]++
			w.wait(time.Second + time.Duration(dice.IntN(3)*dice.IntN(4))*time.Minute)
			w.start()
			w.wait(10 * time.Second)
			return strings.Join(w.ada.unread(), "\n")
		}
		for counts["kills"] < *checkInKills {
			set, safe := strings.Contains(interrupt("/checkin 8m"), "due in 8 min"), "not said"
			if dice.IntN(2) == 0 {
				safe = interrupt("/safe")
			}
			w.wait(12 * time.Minute)
			switch alerted := strings.Contains(w.chat(), "missed"); {
			case strings.Contains(safe, cleared) && alerted:
				w.Fatal("an alert followed the answer to /safe")
			case strings.Contains(safe, cleared):
				counts["cleared"]++
			case set && !alerted && !strings.Contains(strings.Join(w.ada.unread(), ""), cleared):
				w.Fatalf("a check-in was lost; /safe got %q", safe)
			case set:
				counts["alerted"]++
			}
			w.ada.says("/safe")
			w.wait(time.Hour)
			_, _, _ = w.chat(), w.ada.unread(), w.bob.unread()
		}
		w.Log(counts)
		w.equal("both ends were met", counts["cleared"] > 0 && counts["alerted"] > 0, true)
	}, couple, confirmed)
}
