// SPDX-License-Identifier: GPL-3.0-only

// Command chela-whatsapp is the bridge between chela and WhatsApp, to which it connects as a linked device.
//
// It links go.mau.fi/libsignal, so the program is under the GPL, version 3, while chela itself is not.
package main

import "github.com/chela-agent/chela/bridge"

func main() { bridge.Main(opener(newWebClient)) }
