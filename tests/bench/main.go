// Command bench measures the built binary against its speed and memory targets,
// and exits 1 if it misses one. Run it with `make bench`, on Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"slices"
	"text/tabwriter"
	"time"
)

type bench struct {
	binary, python, proxy, scratch, only string
	table                                *tabwriter.Writer
	missed                               bool
}

func main() {
	log.SetFlags(0)
	b := &bench{table: tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	flag.StringVar(&b.binary, "binary", "", "the built radio-dm-gateway")
	flag.StringVar(&b.python, "python", "", "a Python that has the meshtastic library")
	flag.StringVar(&b.proxy, "proxy", "", "a Python that has meshcore-proxy")
	flag.StringVar(&b.scratch, "scratch", ".", "a folder on the disk to measure")
	flag.StringVar(&b.only, "only", "", "one of launch, traffic, strangers, idle, scale, history and share")
	flag.Parse()
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Minute)
	defer cancel()
	if b.scratch, err = os.MkdirTemp(b.scratch, "bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)

	fmt.Fprintln(b.table, "measure\tgateway\tbeside it\ttarget\t")
	for _, section := range []struct {
		name    string
		measure func(context.Context) error
	}{{"launch", b.launch}, {"traffic", b.traffic}, {"strangers", b.strangers}, {"idle", b.idle}, {"scale", b.scale}, {"history", b.history}, {"share", b.share}} {
		if b.only == "" || b.only == section.name {
			err = errors.Join(err, section.measure(ctx))
		}
	}
	if b.missed {
		err = errors.Join(err, errors.New("a target was missed"))
	}
	return errors.Join(err, b.table.Flush())
}

// judge adds a row with a target.
func (b *bench) judge(measure, ours, beside, target string, met bool) {
	verdict := "met"
	if !met {
		verdict, b.missed = "MISSED", true
	}
	fmt.Fprintf(b.table, "%s\t%s\t%s\t%s\t%s\n", measure, ours, beside, target, verdict)
}

// report adds a row with no target.
func (b *bench) report(measure, ours, beside string) {
	fmt.Fprintf(b.table, "%s\t%s\t%s\t\t\n", measure, ours, beside)
}

func percentile[T time.Duration | float64](samples []T, percent int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)*percent+99)/100-1]
}

func ms(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
