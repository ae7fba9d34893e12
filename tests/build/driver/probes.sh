# Starts $1 stand-ins for test compiles at once, as driver 3.1.0 does, and reports how many ran together.
mkdir running
printf 'probe-%%:\n\t@touch running/$@; sleep 0.4; ls running | wc -l >>together; rm running/$@\n' >probes.mk
for probe in $(seq "$1"); do
    make -f probes.mk "probe-$probe" &
done
wait
echo "probes: $(wc -l <together) ran, at most $(sort -n together | tail -n 1) together"
