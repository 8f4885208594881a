//! CSV, amounts, JSON and HTML as people save them: the right value, or an error that says why not.
use crate::harness::*;

/// Checks a table whose left side is a text for `function`, and after ` :: ` any more arguments.
/// In the text, `⏎`, `␍` and `⇥` are a line feed, a carriage return and a tab.
#[track_caller]
fn reads(function: &str, table: &str) {
    let row = |line: &str| {
        let (input, expected) = line.trim().rsplit_once(" => ").unwrap();
        let (text, more) = input.split_once(" :: ").unwrap_or((input, ""));
        let text = text.replace('\\', "\\\\").replace('"', "\\\"").replace('⇥', "\t");
        let text = format!(r#"(substitute #\Return #\␍ (substitute #\Newline #\⏎ "{text}"))"#);
        format!("({function} {text} {more}) => {}", expected.replace('⇥', "\t"))
    };
    check(&Agent::new(), &Vec::from_iter(table.lines().map(row)).join("\n"));
}

#[test]
fn the_separator_is_found_or_asked_for() {
    reads(
        "parse-csv",
        r#"id,tags⏎1,a;b⏎2,c;d,x => (("id" "tags") ("1" "a;b") ("2" "c;d" "x"))
           1,2⏎3,4 => (("1" "2") ("3" "4"))
           a;1,50⏎b;2,75 => (("a" "1,50") ("b" "2,75"))
           May 3, 2026;1;⏎May 4, 2026;2 => (("May 3, 2026" "1" "") ("May 4, 2026" "2"))
           Sales, March⏎item;price⏎a;1,5⏎b;2,5 => (("Sales, March") ("item" "price") ("a" "1,5") ("b" "2,5"))
           Sales⏎May 3, 2026⏎⏎id,name⏎1,x => (("Sales") ("May 3" "2026") ("id" "name") ("1" "x"))
           item;price, net⏎a;1,5⏎b;2 => (("item" "price, net") ("a" "1,5") ("b" "2"))
           "a,b";"c,d"⏎"1,x";2 => (("a,b" "c,d") ("1,x" "2"))
           1⇥a,b⏎2⇥c,d => (("1" "a,b") ("2" "c,d"))
           a|b⏎1,5|2 => (("a" "b") ("1,5" "2"))
           a;b⏎1 => (("a" "b") ("1"))
           name⏎"Doe, J"⏎Roe => (("name") ("Doe, J") ("Roe"))
           price⏎1,50⏎3⏎4 => (("price") ("1,50") ("3") ("4"))
           tags⏎a;b⏎c⏎d => (("tags") ("a;b") ("c") ("d"))
           price⏎1,50⏎2,75 => ERROR: :separator :NONE
           1,50⏎2,75 => ERROR: :separator :NONE
           Price, EUR⏎1,50⏎2,75 => ERROR: :separator :NONE
           1,5⏎2⏎3,25 => ERROR: :separator :NONE
           Sales⏎a;b⏎1;2⏎End => ERROR: :separator
           price⏎1,50⏎2,75 :: :separator :none => (("price") ("1,50") ("2,75"))
           name⏎Doe, J⏎Roe, K => ERROR: :separator
           A, b⏎C, d⏎E, f⏎item;price⏎a;1 => ERROR: :separator #\;
           a;b,c => ERROR: :separator
           a;b,c :: :separator ";" => (("a" "b,c"))
           sep=:⏎a:b,c => (("a" "b,c"))
           "sep=;"␍⏎a;b,c␍⏎ => (("a" "b,c"))"#,
    );
}

#[test]
fn rows_and_quotes() {
    reads(
        "parse-csv",
        r#"a;b⏎⏎"x;""y";1,5⏎; ⏎;2 => (("a" "b") ("x;\"y" "1,5") ("" "2"))
           a,b␍⏎"1⏎2",␍⏎,␍⏎ => (("a" "b") ("1⏎2" ""))
           a, b⏎1, "x,y"⏎2, z => (("a" "b") ("1" "x,y") ("2" "z"))
           a,b⏎1, x => (("a" "b") ("1" " x"))
           a,b⏎1,12" pipe⏎"C:\",9" => (("a" "b") ("1" "12\" pipe") ("C:\\" "9\""))
           a,b⏎1,"Main St⏎Bath, UK" => (("a" "b") ("1" "Main St⏎Bath, UK"))
           a;b␍1;"x => ERROR: line 2 of the CSV is never closed
           a⇥b⏎1⇥"12 in⏎2⇥"9 in => ERROR: line 2
           a⇥b⏎1⇥"12 in⏎2⇥"9 in :: :quotes nil => (("a" "b") ("1" "\"12 in") ("2" "\"9 in"))
           a,b,c⏎1,x,4⏎2,",5⏎3,",6 => ERROR: line 3
           a,b,c⏎2,",5⏎3,",6 :: :quotes t => (("a" "b" "c") ("2" ",5⏎3," "6"))
           a,b⏎"24\", black",199 => ERROR: line 2
           a,b⏎"say \"hi\" now",1 => ERROR: line 2"#,
    );
}

#[test]
fn amounts() {
    check(
        &Agent::new(),
        r#"(mapcar #'parse-number '(" 12 " "-1.5e2" "3/4" "1.234" "12." "123456789012345678901")) => (12 -150.0 3/4 1.234 12 123456789012345678901)
           (mapcar #'parse-number '("1,234.50" "-1.493,13" "1,234,567" "1.234.567" "1 234,5" "1'234" "1,23,456")) => (1234.5 -1493.13 1234567 1234567 1234.5 1234 123456)
           (mapcar #'parse-number '("$12" "12,50 €" "-$5.25" "$-5" "(£1,000.00)" "EUR 0,125" "−3" "1234,567")) => (12 12.5 -5.25 -5 -1000.0 0.125 -3 1234.567)
           (mapcar #'parse-number '("3.50-" "1.200,50-" "7- €" "$2−" "4 EUR-")) => (-3.5 -1200.5 -7 -2 -4)
           (list (parse-number "1,234" :decimal #\.) (parse-number "1,234" :decimal ",") (parse-number "1.234" :decimal #\,)) => (1234 1.234 1234)
           (loop for text in '("19.99" " -.5 " "1.5e-3" "2E2" "$1,000.10-" "0,1" "7" "0.1000000000000000000001") collect (parse-number text :exact t)) => (1999/100 -1/2 3/2000 200 -10001/10 1/10 7 1000000000000000000001/10000000000000000000000)
           (mapcar #'parse-number '("$١٢٣.٥" "($0.00)" "123,456,789,012,345,678,901")) => (123.5 -0.0 123456789012345678901)
           (parse-number "1,234") => ERROR: pass :decimal #\. to read 1234, or :decimal #\, to read 1.234
           (parse-number "1.000 €") => ERROR: :decimal
           (parse-number "1.5" :decimal #\,) => ERROR: not a number
           (remove-if-not (lambda (text) (ignore-errors (parse-number text))) '("" "$" "1,2,3" "1,234.567,8" "12.05.2026" "1.10.100" "5%" "(-5)" "(5" "-$-5" "12 34" "inf" "1,234,56" "-5-" "(5-)" "12,-" "1-2")) => NIL"#,
    );
}

#[test]
fn a_doubtful_point_is_refused_among_decimal_commas() {
    check(
        &Agent::new(),
        r#"(mapcar #'parse-number '("2.100,75" "-1.000")) => ERROR: :decimal
           (mapcar #'parse-number '(" 12.000 " "7" "4,5")) => ERROR: :decimal
           (mapcar #'parse-number '("1.000.000" "5.000")) => ERROR: :decimal
           (mapcar #'parse-number '("1.250" "12.5" "1,234.50")) => (1.25 12.5 1234.5)
           (mapcar #'parse-number '("4,5" "0.125" "1234.567" "1.5e2" "1.2345")) => (4.5 0.125 1234.567 150.0 1.2345)
           (list (parse-number "4,5") (parse-number "1.250" :decimal #\.)) => (4.5 1.25)"#,
    );
    let hidden = r#"(loop for x in '("4,5" "1.000") sum (or (ignore-errors (parse-number x)) 0))"#;
    has(&Agent::new().calls(&[hidden])[0], "[PARSE-NUMBER refused some numbers.");
}

#[test]
fn a_point_in_a_table_with_semicolons_may_mark_thousands() {
    let table =
        |text: &str| format!(r#"(length (setf (get 'a 'rows) (parse-csv (format nil "{text}"))))"#);
    let total = |keys: &str| {
        format!("(loop for (nil x) in (rest (get 'a 'rows)) sum (parse-number x {keys}))")
    };
    let steps = [
        (table("Name;Betrag~%A;1.250~%B;2.500~%C;750"), false),
        (total(""), true),
        ("(parse-number \"750\")".into(), false),
        (total(":exact t"), true),
        (total(":decimal #\\,"), false),
        (total(":decimal #\\."), false),
        (format!("(parse-csv \"a,b\") {}", total("")), true),
        (format!("{} {}", table("name,kg~%A,1.250~%B,2.500"), total("")), false),
        (format!("{} {}", table("name;kg~%A;1.250~%B;2.5"), total("")), false),
        (format!("{} {}", table("name;kg~%A;0.125~%B;1.250"), total("")), false),
        (format!("{} {}", table("name;kg~%A;-1.250"), total("")), true),
    ];
    let forms = Vec::from_iter(steps.iter().map(|(form, _)| form.as_str()));
    for ((form, is_doubtful), result) in steps.iter().zip(Agent::new().calls(&forms)) {
        lacks(&result, "ERROR");
        assert_eq!(result.contains(":decimal"), *is_doubtful, "{form}: {result}");
    }
}

#[test]
fn cells_are_written_as_a_spreadsheet_takes_them() {
    check(
        &Agent::new(),
        r#"(write-csv '((a nil #\b :c) #(5/2 -1/8 1/3 1e7 1e-5 1e300))) => "A,,b,C⏎2.5,-0.125,0.3333333333333333,10000000.0,0.00001,1.0e300⏎"
           (write-csv #((12345678901234567890123/100))) => "123456789012345678901.23⏎"
           (let ((*print-base* 2) (*print-radix* t) (*print-case* :downcase)) (write-csv '((9 5/2 a)))) => "9,2.5,A⏎"
           (write-csv '(("a" "b") ("1,5" " x")) :separator ";") => "a;b⏎\"1,5\";\" x\"⏎"
           (write-csv '(("=1+2" " @a" "+x" - "-2+3" "-3.5" "+1e3" "-$5" -4 "a=b"))) => "'=1+2,' @a,'+x,'-,'-2+3,-3.5,+1e3,-$5,-4,a=b⏎"
           (char (caar (parse-csv (write-csv (list (list (format nil " ~cx" #\Tab)))))) 0) => #\'
           (write-csv '(("=1+2")) :formulas t) => "=1+2⏎"
           (write-csv nil) => ""
           (write-csv '((1 (2)))) => ERROR: (2) cannot be a cell
           (write-csv '((#c(1 2)))) => ERROR: cannot be a cell
           (write-csv '("ab" "cd")) => ERROR: a list of rows
           (write-csv '((1)) :separator #\") => ERROR: is not of type"#,
    );
}

#[test]
fn what_is_written_is_read_back() {
    let form = r#"
        (let ((*random-state* (sb-ext:seed-random-state 1))
              (cells (list "" "" " " "a" " a " "1" "50" "1,50" "a, b" "a;b" "|" "\"" "x\"y" "sep=;" "é’"
                           (string #\Tab) (format nil "a~%b") (format nil "~c~%" #\Return)
                           (string (code-char 65279)))))
          (loop repeat 3000
                for width = (1+ (random 3))
                for separator = (elt (list #\, #\, #\; #\Tab #\|) (random 5))
                for rows = (loop repeat (1+ (random 3))
                                 collect (loop repeat width collect (elt cells (random (length cells)))))
                unless (equal (parse-csv (write-csv rows :separator separator :formulas t) :quotes t) rows)
                  return (list rows separator)))"#;
    assert_eq!(Agent::new().with("AGENT_TIMEOUT", "300").eval(form), "NIL");
    check(
        &Agent::new(),
        r#"(parse-csv (write-csv '((1 50) (2 75)))) => (("1" "50") ("2" "75"))
           (parse-csv (write-csv '((a 1.5) (b 2)) :separator #\.) :separator #\.) => (("A" "1.5") ("B" "2"))"#,
    );
}

#[test]
fn a_string_holds_one_json_value() {
    reads(
        "shasht:read-json",
        r#"[1] ␍⏎⏎ => #(1)
           {"n":1}⏎{"n":2}⏎ => ERROR: JSON Lines
           [1][2] => ERROR: at character 3
           1,2 => ERROR: at character 1
           [1,000] => ERROR: at character 3
           {"zip":01234} => ERROR: expected a value"#,
    );
    let advice = &Agent::new().calls(&[r#"(shasht:read-json "1 2")"#])[0];
    let form = format!("(let ((text \"1 [2] \")) {})", advice.split_once("stream: ").unwrap().1);
    assert_eq!(Agent::new().eval(&form), "(1 #(2))");
}

#[test]
fn decimals_are_written_as_they_were_read() {
    let numbers = "[1767000000.5,-12345678.25,0.00001,0.0,2.5,10000000.0,1.0e300,1.5e-30]";
    let copy =
        "(lambda (text) (shasht:write-json* (shasht:read-json text) :stream nil :pretty nil))";
    reads(copy, &format!("{numbers} => \"{numbers}\""));
}

#[test]
fn html() {
    reads(
        "html-text",
        r#"a<table>⏎<tr> <th></th> <th> x </th>⏎<tr><td><p>1</p><br>2<td>&nbsp;<td></table>b => "a⏎⇥x⏎1 2⇥⇥⏎b"
           <table><tr><td rowspan=2>a<td COLSPAN="2">b<td>c<tr><td>1<td>2<td>3<tr><td>z</table> => "a⇥b⇥⇥c⏎⇥1⇥2⇥3⏎z"
           <table><tr><td>a⇥b&#9;c⏎d<td>e</table> => "a b c d⇥e"
           10<sup>6</sup> 2<sup>n+1</sup> 10<sup>-3</sup> H<sub>2</sub>O 101<sub>2</sub> => "10^6 2^(n+1) 10^-3 H2O 101_2"
           <title><![CDATA[1 > 0 &amp; <b>]]></title>x => "1 > 0 &amp; <b>⏎x"
           <a href='/p?a=1&amp;b'>Next</a>, <a name=x>here</a> => "Next, here"
           <a href='/p?a=1&amp;b'>Next</a>, <a name=x>here</a> :: :links t => "Next </p?a=1&b>, here"
           <A data-href="no" HREF=/1>one <a href = "/2"><img> :: :links t => "one </1> </2>""#,
    );
}
