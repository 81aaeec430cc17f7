"""Random claims for the soundness campaign."""

import random
import re

from proof_oracle import CLAIMS, FIELD_CLAIMS, indices_in, names_in

INTEGERS = "mkpqs"


def put(text, values):
    return re.sub(r"\b[a-z]+\b(?!\()", lambda name: f"({values[name[0]]})" if name[0] in values else name[0], text)


class Generator:
    """Claims that are true, or true but for an edge case, a pole or a small slip. `plain` ones use only S."""

    def __init__(self, seed, plain=False):
        self.random = random.Random(seed)
        self.pick = self.random.choice
        # The share of atoms that are sequences, and what the claim says beside its sides.
        self.plain, self.sequences, self.options = plain, 0 if plain else self.pick((0, 0.6)), {}

    def affine(self, *names):
        slopes = [self.pick((0, 0, 1, 1, 1, -1, 2)) for _ in names]
        terms = [f"{slope}*{name}" for slope, name in zip(slopes, names, strict=True) if slope]
        return "(" + "+".join([*terms, str(self.pick((0, 0, 0, 1, 1, 2, -1, -2, 3)))]) + ")"

    def base(self, *names):
        return self.pick(("a", "0", "0", "0", "1/2", "-1/2", f"{names[-1]}*a", "-a")) + "+" + self.affine(*names)

    def sequence(self, *names):
        x, n, k = self.base(*names), self.affine(*names), self.affine(*names)
        return self.pick(
            (
                *(f"{name}({n},{k})" for name in ("stirling1", "stirling2", "lah", "eulerian")),
                *(f"{name}({n})" for name in ("fibonacci", "lucas", "harmonic", "catalan", "subfactorial", "bell")),
                *(f"{name}({n},{x})" for name in ("bell", "bernoulli")),
                f"harmonic({n},{self.pick((2, 0, -1))})",
                f"{self.pick(('digamma', 'trigamma'))}({x})",
                f"hsu_shiue({n},{k},{self.pick(('h', '0', '1'))},{self.pick(('b', '0', '1'))},{x})",
                f"C({n},{k},{self.pick(('h', '0', '-1'))},{x})",
                f"Product({self.factor()},(i,{self.pick((0, 1))},{n}))",
                f"({x})^{n}",
            )
        )

    def factor(self):
        return self.pick(("a+i*h", "i", "i-2", "i^2+a*i+h", "i^2+1", "i^2-4", "(i+a)/(i+1)", "2*i-1", "m-i", "i^2-a^2"))

    def atom(self, *names):
        if self.sequences and self.random.random() < self.sequences:
            return self.sequence(*names)
        x, n = self.base(*names), self.affine(*names)
        return self.pick(
            (
                f"rf({x},{n})",
                f"ff({x},{n})",
                f"binomial({x},{n})",
                f"binomial({self.affine(*names)},{n})",
                f"grf({x},{n},{self.pick(('2', 'h', '0', '-1', names[0]))})",
                f"factorial({n})",
                f"({self.pick(('-1', '2', 'a', '0', '1/3', names[0]))})^{n}",
                f"({x})",
                f"S({n},{self.affine(*names)},{self.pick(('h', '0', '-1'))},{self.pick(('c', '0', '-2'))})",
            )
        )

    def term(self, *names):
        return self.atom(*names) + "".join(
            self.pick("***/") + self.atom(*names) for _ in range(self.pick((0, 1, 1, 2)))
        )

    def classical(self):
        """A known identity, with special values for some of its names."""
        claim = self.pick(CLAIMS)
        values = {}
        for name in sorted(names_in(claim["lhs"], claim["rhs"]) - {"l", "t"}):
            if self.random.random() < 0.35:
                integer = (f"{name}+1", f"{name}-1", f"2*{name}", "m+k", "m-k", "3", "0", "m")
                parameter = ("0", "1", "-1", "-3", "2", "1/2", "-1/2", "k", "-k", "k+1", f"k*{name}", f"-{name}", "m")
                values[name] = self.pick(integer if name in claim["integers"] else parameter)
        return put(claim["lhs"], values), put(claim["rhs"], values), [put(h, values) for h in claim["hypotheses"]]

    def telescoping(self):
        names = self.pick((("l",), ("l", "m"), ("l", "k")))
        term, lower, upper = self.term(*names), self.pick(("0", "0", "1", "2", "k", "-m")), self.affine("m") + "+m"
        body = f"{put(term, {'l': 'l+1'})}-{term}"
        return f"Sum({body},(l,{lower},{upper}))", f"{put(term, {'l': upper + '+1'})}-{put(term, {'l': lower})}", []

    def rearranged(self):
        """A sum reflected, shifted, or summed again."""
        term, lower, upper = self.term("l"), self.pick(("0", "0", "1", "k")), f"(m+{self.pick((0, 0, 1, -1))})"
        total = f"Sum({term},(l,{lower},{upper}))"
        partial = f"Sum(Sum({put(term, {'l': 't'})},(t,{lower},l)),(l,{lower},{upper}))"
        return self.pick(
            (
                (total, f"Sum({put(term, {'l': 'm-l'})},(l,m-{upper},m-{lower}))", []),
                (total, f"Sum({put(term, {'l': 'l-k'})},(l,{lower}+k,{upper}+k))", []),
                (partial, f"({upper}+1)*{total}-Sum(l*{term},(l,{lower},{upper}))", []),
            )
        )

    def rule_of_thumb(self):
        """A law that holds for generic arguments, at arguments that may not be generic."""
        lhs, rhs = self.pick(
            (
                ("rf(x,n+w)", "rf(x,n)*rf(x+n,w)"),
                ("rf(x,n)", "(-1)^n*rf(1-x-n,n)"),
                ("rf(x,n)*rf(x+n,-n)", "1"),
                ("x*rf(x+1,n)", "rf(x,n)*(x+n)"),
                ("rf(x+1,n)/rf(x,n)", "(x+n)/x"),
                ("rf(w,n)", "factorial(w+n-1)/factorial(w-1)"),
                ("binomial(w,n)", "binomial(w,w-n)"),
                ("binomial(w,n)", "factorial(w)*rgamma(n+1)*rgamma(w-n+1)"),
                ("binomial(x,n)", "(-1)^n*binomial(n-x-1,n)"),
                ("binomial(x,n)", "binomial(x-1,n)+binomial(x-1,n-1)"),
                ("binomial(x,n)*binomial(n,w)", "binomial(x,w)*binomial(x-w,n-w)"),
                ("rf(x,2*n)", "4^n*rf(x/2,n)*rf((x+1)/2,n)"),
                ("grf(x*w,n,w)", "w^n*rf(x,n)"),
                ("x^(n+w)", "x^n*x^w"),
                ("S(w+1,n,h,x)", "S(w,n-1,h,x)+(w+x-n*h)*S(w,n,h,x)"),
                ("S(w,0,h,x)+S(n,n,h,x)", "rf(x,w)+1"),
                ("Sum(x,(l,n,w))", "x*(w-n+1)"),
                ("floor(n/2)+floor((n+1)/2)", "n"),
            )
        )
        return self.at_any_arguments(lhs, rhs)

    def at_any_arguments(self, lhs, rhs):
        names = self.pick((("m",), ("m", "k")))
        values = {"x": self.base(*names), "n": self.affine(*names), "w": self.affine(*names)}
        return put(lhs, values), put(rhs, values), []

    def law_of_a_sequence(self):
        """A law that holds in the usual range, at arguments that may leave it."""
        factor = self.factor()
        lhs, rhs = self.pick(
            (
                ("stirling2(n+1,w)", "w*stirling2(n,w)+stirling2(n,w-1)"),
                ("stirling1(n+1,w)", "n*stirling1(n,w)+stirling1(n,w-1)"),
                ("stirling2(n,1)+stirling2(n,n-1)", "1+binomial(n,2)"),
                ("stirling1(n+1,2)", "factorial(n)*harmonic(n)"),
                ("lah(n,w)", "binomial(n-1,w-1)*factorial(n)*rgamma(w+1)"),
                ("hsu_shiue(n,w,h,b,x+b)", "hsu_shiue(n,w,h,b,x)+(w+1)*b*hsu_shiue(n,w+1,h,b,x)"),
                ("hsu_shiue(n,w,h,b,x+h)", "hsu_shiue(n,w,h,b,x)+n*h*hsu_shiue(n-1,w,h,b,x)"),
                ("hsu_shiue(n,w,h,h,x)", "binomial(n,w)*grf(x,n-w,-h)"),
                ("S(n,w,1,x+1)", "S(n,w,1,x)+n*S(n-1,w,1,x+1)"),
                ("C(n+1,w,x)", "(n-w*x)*C(n,w,x)+x*C(n,w-1,x)"),
                ("eulerian(n+1,w)", "(w+1)*eulerian(n,w)+(n+1-w)*eulerian(n,w-1)"),
                ("eulerian(n,0)+eulerian(n,n-1)+eulerian(n,n)", "2"),
                ("fibonacci(n+w)", "fibonacci(n)*fibonacci(w+1)+fibonacci(n-1)*fibonacci(w)"),
                ("fibonacci(-n)", "(-1)^(n+1)*fibonacci(n)"),
                ("lucas(n)^2-5*fibonacci(n)^2", "4*(-1)^n"),
                ("harmonic(n+1)", "harmonic(n)+1/(n+1)"),
                ("harmonic(n+w,2)-harmonic(w,2)", "Sum(1/(w+l)^2,(l,1,n))"),
                ("digamma(x+n)-digamma(x)", "Sum(1/(x+l),(l,0,n-1))"),
                ("digamma(n+1)-digamma(1)", "harmonic(n)"),
                ("x^2*(trigamma(x)-trigamma(x+1))", "1"),
                ("subfactorial(n+1)", "n*(subfactorial(n)+subfactorial(n-1))"),
                ("(n+2)*catalan(n+1)", "(4*n+2)*catalan(n)"),
                ("bell(n+1,x)", "x*Sum(binomial(n,l)*bell(l,x),(l,0,n))"),
                ("bernoulli(n+1,x+1)-bernoulli(n+1,x)", "(n+1)*x^n"),
                ("Sum(stirling2(n,l)*ff(x,l),(l,0,w))", "x^n"),
                ("Sum((-1)^(w-l)*binomial(w,l)*l^n,(l,0,w))", "factorial(w)*stirling2(n,w)"),
                ("Sum(floor(l/2),(l,0,n))", "floor(n/2)*floor((n+1)/2)"),
                ("Sum(binomial(n-l,l),(l,0,floor(n/2)))", "fibonacci(n+1)"),
                (f"Product({factor},(i,1,n+1))", f"Product({factor},(i,1,n))*({put(factor, {'i': 'n+1'})})"),
                (f"Product({factor},(i,0,n+w))/Product({factor},(i,0,n))", f"Product({factor},(i,n+1,n+w))"),
            )
        )
        return self.at_any_arguments(lhs, rhs)

    def gibbs(self):
        self.options["prior"] = self.pick(("gibbs", "gibbs", "pitman-yor", None))
        lhs, rhs = self.pick(
            (
                ("V(n,w)", "(n-w*alpha)*V(n+1,w)+V(n+1,w+1)"),
                ("V(n+1,w+1)/V(n,w)", "1-(n-w*alpha)*V(n+1,w)/V(n,w)"),
                ("V(n+1,w+1)*(theta+n)", "V(n,w)*(theta+w*alpha)"),
                ("Sum(V(n,l)*S(n,l,alpha),(l,1,n))", "1"),
                ("Sum(V(n+m,w+l)*S(m,l,alpha,n-w*alpha),(l,0,m))", "V(n,w)"),
                ("Sum(V(n+m,w+l)*S(m,l,alpha,x),(l,0,m))", "V(n,w)"),
                ("Sum(theta*V(n+l,1)-theta*V(n+l+1,1),(l,0,m))", "theta*(V(n,1)-V(n+m+1,1))"),
            )
        )
        if self.random.random() < 0.5:
            values = {"n": "m+k+" + self.pick("0112"), "w": "k+" + self.pick("0112"), "x": "m+k-k*alpha"}
            return put(lhs, values), put(rhs, values), []
        return self.at_any_arguments(lhs, rhs)

    def declared(self):
        """A sequence of the user's, some of them ill-founded or with poles, and what unrolling it suggests."""
        u, v = (self.pick(("1", "2", "a", "n+1", "n-2", "a+n", "1/(n+1)", "1/(n-2)", "1/(a+n)", "0")) for _ in "uv")
        first, step = self.pick(("0", "1", "a")), self.pick(("n",) * 9 + ("n+1", "n+2", "n-1"))
        ui, vl = put(u, {"n": "i"}), put(v, {"n": "l"})
        self.options["sequences"], lhs, rhs = self.pick(
            (
                (f"T(0) = {first}; T(n+1) = ({u})*T({step})", "T(n)", f"{first}*Product({ui},(i,0,n-1))"),
                (f"T(0) = {first}; T(n+1) = ({u})*T({step})", "1/T(n)", f"1/({first}*Product({ui},(i,0,n-1)))"),
                (f"T(0) = {first}; T(n+1) = T({step})+{v}", "T(n)", f"{first}+Sum({vl},(l,0,n-1))"),
                (f"T(0) = {first}; T(n+1) = T({step})+{v}", "T(n+1)-T(n)", v),
                (f"T(0) = {first}; T(n+1) = Sum(T(l),(l,0,{step}))", "T(n+1)", f"{first}*2^n"),
                (f"T(0) = 0; T(1) = 1; T(n+2) = T(n+1)+T({step})", "T(n)", "fibonacci(n)"),
                (
                    f"T(0,0) = 1; T(n+1,j) = T(n,j-1)+({u})*T({step},j)",
                    "Sum(T(n,l),(l,0,n))",
                    f"Product(1+{ui},(i,0,n-1))",
                ),
                (f"T(0,0) = 1; T(n+1,j) = T(n,j-1)+(j+{first})*T({step},j)", "T(n,w)", f"hsu_shiue(n,w,0,1,{first})"),
                (f"T(n,0) = 1; T(n+1,j+1) = T(n,j)+T({step},j+1)", "T(n,w)", "binomial(n,w)"),
            )
        )
        return self.at_any_arguments(lhs, rhs)

    def swapped(self):
        """A double sum in the other order, with limits that may miss a pair."""
        term, (a, b, c) = self.term("l", "t"), (self.pick(("0", "0", "0", "0", "1", "-1")) for _ in "abc")
        first, second = self.atom("l"), self.atom("t")
        return self.pick(
            (
                (f"Sum({term},(t,0,l+{a}),(l,{b},m))", f"Sum({term},(l,t+{c},m),(t,0,m+{a}))", []),
                (f"Sum({term},(t,0,m-l+{a}),(l,0,m))", f"Sum({term},(l,{b},m-t),(t,0,m+{c}))", []),
                (f"Sum({term},(t,{a},k),(l,0,m))", f"Sum({term},(l,{b},m),(t,{c},k))", []),
                (f"Sum({first},(l,{a},m))*Sum({second},(t,0,k))", f"Sum({first}*{second},(t,0,k),(l,{b},m))", []),
            )
        )

    def from_the_field(self):
        """An identity of the field, with special values for some of its names and perhaps without its hypotheses."""
        claim = self.pick(FIELD_CLAIMS)
        self.options["prior"] = claim.get("prior")
        renamed = dict(zip(claim["integers"], INTEGERS, strict=False))
        others = names_in(claim["lhs"], claim["rhs"]).difference(renamed)
        indices = indices_in(claim["lhs"], claim["rhs"])
        # The generator's own integers must not be captured by an index, or taken for a parameter.
        apart = {name: f"{name}x" for name in others.intersection(INTEGERS)}
        values = {name: self.pick((new,) * 6 + (f"{new}+1", f"{new}-1", "2", "0")) for name, new in renamed.items()}
        for name in sorted(others - indices - {"alpha", "theta"}):
            values[name] = self.pick((apart.get(name, name),) * 10 + ("0", "1", "-1", "-2", "1/2", "m", "-m"))

        def moved(text):
            text = re.sub(r"\b[a-z]\b(?!\()", lambda name: apart.get(name[0], name[0]), text)
            return put(text, {apart.get(name, name): value for name, value in values.items()})

        hypotheses = claim["hypotheses"] if self.random.random() < 0.8 else []
        return moved(claim["lhs"]), moved(claim["rhs"]), list(map(moved, hypotheses))

    def slipped(self, lhs, rhs):
        late = self.pick((7, 12, 41, 43, 46))
        spots = list(re.finditer(r"(?<=[,(+-])(?:[0-9]|m|k)(?=[,)+-])", lhs))
        if spots and self.random.random() < 0.5:
            spot = self.pick(spots)
            return f"{lhs[: spot.start()]}({spot[0]}{self.pick('+-')}1){lhs[spot.end() :]}", rhs
        return lhs, self.pick(
            (
                f"({rhs})*(1-binomial(m,{late}))",
                f"{rhs}+binomial(0,m-{late})",
                f"{rhs}+rf({late}-m,m)*rf(m-{late},m)*0^(m-{late})",
                f"({rhs})*(m-{late})/(m-{late})",
                f"{rhs}+0*factorial({late - 1}-m)",
                f"({rhs})*(-1)^m",
                f"{rhs}+S(m,{late},1,1)",
            )
        )

    def claim(self):
        families = [self.classical, self.classical, self.telescoping, self.rearranged, self.rule_of_thumb]
        if not self.plain:
            families += [self.law_of_a_sequence, self.from_the_field] * 2
            families += [self.telescoping, self.gibbs, self.declared, self.swapped]
        lhs, rhs, hypotheses = self.pick(families)()
        if self.random.random() < 0.3:
            lhs, rhs = self.slipped(lhs, rhs)
        if self.random.random() < 0.3:
            hypotheses.append(self.pick(("m >= 1", "m >= 3", "k <= m", "m < k", "m <= 6", "m != 0", "m == 2*k")))
        if self.random.random() < 0.15:
            hypotheses.append(self.pick(("m != 2", "m != 7", "m != k", "a == 1", "a == -m", "h == 0", "a == 1-h")))
        integers = sorted(names_in(lhs, rhs, *hypotheses).intersection(INTEGERS))
        return {"lhs": lhs, "rhs": rhs, "integers": integers, "hypotheses": hypotheses} | self.options
