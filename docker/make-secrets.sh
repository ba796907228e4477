#!/usr/bin/env bash
# Creates and renews the secrets of a deployment. docs/deployment.md describes the files.
set -euo pipefail

readonly CERTIFICATE_DAYS=365 AUTHORITY_DAYS=3650

print_usage() {
  cat <<'END'
Usage: make-secrets.sh [--renew | --replace-authority] [DIRECTORY [HOST...]]

Creates a certificate authority, a server certificate, a token of each role and a database password
in DIRECTORY, by default secrets/ beside this script. The certificate is valid for "tilecast",
"localhost", 127.0.0.1 and each HOST.

  --renew              Replace the certificate and its key. Clients need no change.
  --replace-authority  Also replace the authority. Every client then needs the new tls.crt.

Both options keep the certificate's hosts, the tokens and the password.
END
}

fail() {
  echo "make-secrets.sh: $*" >&2
  exit 1
}

# Prints a line of subjectAltName syntax for each host.
format_host_names() {
  local host
  for host; do
    if [[ $host =~ ^([0-9.]+|[0-9a-fA-F.]*:[0-9a-fA-F:.]*)$ ]]; then
      echo "IP:$host"
    elif [[ $host =~ ^(\*\.)?[A-Za-z0-9_][A-Za-z0-9_.-]*$ ]]; then
      echo "DNS:$host"
    else
      fail "HOST is \"$host\"; expected a DNS name or an IP address"
    fi
  done
}

# Prints the hosts of the certificate in the file $1, one on each line.
read_certificate_hosts() {
  openssl x509 -in "$1" -noout -ext subjectAltName | grep -oP '(DNS|IP Address):\K[^,]+'
}

# create_certificate NAME OPENSSL_FLAG...: writes NAME.key and NAME.crt in the staging directory.
create_certificate() {
  local key=$staging/$1.key certificate=$staging/$1.crt
  openssl ecparam -genkey -name prime256v1 -noout -out "$key"
  openssl req -x509 -config /dev/null -key "$key" -out "$certificate" \
    -addext subjectKeyIdentifier=hash "${@:2}"
}

create_authority() {
  # The random name keeps the authorities of two deployments apart in one trust store.
  create_certificate ca -days $AUTHORITY_DAYS -subj "/CN=tilecast CA $(openssl rand -hex 4)" \
    -addext basicConstraints=critical,CA:TRUE,pathlen:0 -addext keyUsage=critical,keyCertSign
}

reuse_authority() {
  local advice="use --replace-authority, and give every client the new tls.crt"
  [[ -f $directory/ca.key ]] || fail "$directory has no ca.key to sign with; $advice"
  openssl verify -no_check_time -trusted "$directory/ca.crt" "$directory/tls.crt" &>/dev/null ||
    fail "$directory/tls.crt was not issued by ca.crt; renew it with its own issuer, or $advice"
  openssl x509 -in "$directory/ca.crt" -noout -checkend $((CERTIFICATE_DAYS * 86400)) >/dev/null ||
    fail "$directory/ca.crt expires within $CERTIFICATE_DAYS days; $advice"
  cp "$directory"/ca.{key,crt} "$staging"
}

# create_server_certificate NAMES: NAMES is the value of subjectAltName.
create_server_certificate() {
  create_certificate tls -days $CERTIFICATE_DAYS -subj /CN=tilecast \
    -CA "$staging/ca.crt" -CAkey "$staging/ca.key" -addext "subjectAltName=$1" \
    -addext basicConstraints=critical,CA:FALSE -addext keyUsage=critical,digitalSignature \
    -addext extendedKeyUsage=serverAuth,clientAuth -addext authorityKeyIdentifier=keyid
  # With the authority in it, any copy of tls.crt also verifies every later certificate.
  cat "$staging/ca.crt" >>"$staging/tls.crt"
}

create_tokens_and_password() {
  local role password
  for role in user admin; do
    openssl rand -hex 32 >"$staging/$role.token"
    echo "$role $(<"$staging/$role.token")" >>"$staging/tokens"
  done
  password=$(openssl rand -hex 32)
  printf '%s\n' "POSTGRES_PASSWORD=$password" "PGPASSWORD=$password" >"$staging/database.env"
}

mode=create
case ${1:-} in
  --renew | --replace-authority) mode=$1 && shift ;;
  -h | --help) print_usage && exit ;;
esac
for argument; do
  [[ $argument != -* && $argument ]] || { print_usage >&2 && exit 2; }
done
directory=${1:-$(dirname "$0")/secrets}
hosts=(tilecast localhost 127.0.0.1 "${@:2}")

if [[ $mode != create ]]; then
  [[ -f $directory/tls.crt ]] || fail "$directory/tls.crt does not exist; run without $mode first"
  mapfile -t -O ${#hosts[@]} hosts < <(read_certificate_hosts "$directory/tls.crt")
elif [[ -d $directory && $(ls -A "$directory") ]]; then
  fail "$directory is not empty, and a new password would lock replicas out of their database." \
    "To renew its certificate, use --renew."
fi
names=$(format_host_names "${hosts[@]}" | sort -u | paste -sd,)

# Nothing in DIRECTORY changes until every new file is complete.
umask 077
staging=$(mktemp -d)
trap 'rm -r "$staging"' EXIT
if [[ $mode == --renew ]]; then reuse_authority; else create_authority; fi
create_server_certificate "$names"
[[ $mode != --renew ]] || rm "$staging"/ca.*
[[ $mode != create ]] || create_tokens_and_password

# cp overwrites in place. A rename would not reach a container that has one file bind-mounted.
install -d -m 700 "$directory"
cp "$staging"/* "$directory"
# Containers read these as other users. The directory's mode excludes the host's other users.
chmod 644 "$directory"/{tls.key,tls.crt,ca.crt,tokens}
