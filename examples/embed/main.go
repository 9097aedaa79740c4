// Command embed answers every direct message in capitals.
//
//	go run ./examples/embed tcp://192.168.1.20 '!aabbccdd' ./data
package main

import (
	"context"
	"log"
	"os"
	"os/exec"
	"strings"

	"radio-dm-gateway/rpc"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: embed URL ALLOWED_NODES DATA_DIR")
	}
	ctx := context.Background()
	gateway, err := rpc.Start(exec.Command("radio-dm-gateway", "serve"), rpc.Host{
		HandleMessage: func(gateway *rpc.Client, m rpc.Message) (busy bool, err error) {
			go func() { // The agent takes as long as it needs.
				_, err := gateway.Send(ctx, rpc.Send{Node: m.Node, Turn: m.Turn, Text: strings.ToUpper(m.Text)})
				_ = gateway.EndTurn(ctx, rpc.EndTurn{Node: m.Node, Turn: m.Turn, Failed: err != nil})
			}()
			return false, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	settings := map[string]any{"url": os.Args[1], "allowed_nodes": os.Args[2]}
	radio, err := gateway.Connect(ctx, rpc.Connect{Settings: settings, DataDir: os.Args[3]})
	if err != nil {
		log.Fatal(err)
	}
	log.Println("answering as", radio.Node)
	<-gateway.Done()
	log.Fatalln("the gateway has exited:", gateway.Close())
}
