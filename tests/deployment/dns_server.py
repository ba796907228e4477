"""Emulates the DNS of a headless Service or a Compose network: one name, many addresses."""

import socket
import socketserver
import struct
import threading

HEADER_SIZE = 12
IPV4_QUESTION = struct.pack("!HH", 1, 1)
AUTHORITATIVE_REPLY = 0x8580
NAME_IN_QUESTION = 0xC000 | HEADER_SIZE


class DnsServer(socketserver.UDPServer):
    """A DNS server on loopback that resolves every name to `hosts`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), None)
        self.address = "{}:{}".format(*self.server_address)
        self.hosts = []
        threading.Thread(target=self.serve_forever, args=[0.05]).start()

    def finish_request(self, request, client):
        query, connection = request
        question = query[HEADER_SIZE : query.index(0, HEADER_SIZE) + 1 + len(IPV4_QUESTION)]
        hosts = self.hosts if question.endswith(IPV4_QUESTION) else []
        header = query[:2] + struct.pack("!5H", AUTHORITATIVE_REPLY, 1, len(hosts), 0, 0)
        answers = b"".join(
            struct.pack("!H4sIH4s", NAME_IN_QUESTION, IPV4_QUESTION, 1, 4, socket.inet_aton(host))
            for host in hosts
        )
        connection.sendto(header + question + answers, client)

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()
