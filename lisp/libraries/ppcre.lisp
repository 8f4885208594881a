;;;; CL-PPCRE's everyday functions, over scanners.lisp. A match is a vector: its start and its end,
;;;; and then those of each group, which are NIL if the group took no part.

(defun ppcre:create-scanner (regex &key case-insensitive-mode multi-line-mode single-line-mode
                                     extended-mode destructive)
  "Return REGEX compiled, with the given modes."
  (let ((modes (append (and case-insensitive-mode '(#\i)) (and multi-line-mode '(#\m))
                       (and single-line-mode '(#\s)) (and extended-mode '(#\x)))))
    (cond ((not modes) (%scanner regex))
          (t (%check regex stringp string)
             (%cached (cons (copy-seq regex) modes) (%new-scanner regex modes))))))

(defun ppcre:quote-meta-chars (string &key (start 0) end)
  "Return a regex that matches just STRING."
  (values (ppcre:regex-replace-all "[^A-Za-z0-9_]" string "\\\\\\&" :start start :end end)))

;;; Matches

(defun %first-match (regex string start end)
  (%match (%scanner regex) (%data (%check string stringp string)) start start
          (%bounds string start end)))

(defun %map-matches (function regex string start end)
  "Call FUNCTION on each match. After an empty one, the search goes on one character further."
  (let ((scanner (%scanner regex))
        (text (%data (%check string stringp string)))
        (end (%bounds string start end))
        (from start)
        (match nil))
    (%while (setq match (%match scanner text start from end)) ; a hot path
      (setq from (if (eq (%match-start match) (%match-end match))
                     (+ (%match-end match) 1)
                     (%match-end match)))
      (funcall function match))))

(%defrecord nil
  %match-start
  %match-end)

(defun %group-text (match string number)
  "Return the text of a group, or NIL. Group 0 is the whole match."
  (let ((at (* 2 number)))
    (cond ((>= at (%size match)) (error "The regex has no group ~d." number))
          ((%ref match at) (%slice (%data string) (%ref match at) (%ref match (+ at 1)))))))

(defun %group-texts (match string)
  (loop for number from 1 below (/ (%size match) 2) collect (%group-text match string number)))

(defun %match-values (match)
  (let ((starts (%object nil)) (ends (%object nil)))
    (loop for at from 2 below (%size match) by 2
          do (%push (%ref match at) starts)
             (%push (%ref match (+ at 1)) ends))
    (values (%match-start match) (%match-end match) starts ends)))

(defun ppcre:scan (regex string &key (start 0) end)
  "Return the start and the end of the first match, and vectors of those of its groups."
  (let ((match (%first-match regex string start end)))
    (and match (%match-values match))))

(defun ppcre:scan-to-strings (regex string &key (start 0) end sharedp)
  "Return the first match, and a vector of its groups."
  (let ((match (%first-match regex string start end)))
    (and match
         (values (%group-text match string 0) (coerce (%group-texts match string) 'vector)))))

(defun ppcre:all-matches (regex string &key (start 0) end)
  "Return the start and the end of each match, in one list."
  (%collecting
    (ppcre:do-matches (from to regex string nil :start start :end end)
      (%collect from)
      (%collect to))))

(defun ppcre:all-matches-as-strings (regex string &key (start 0) end sharedp)
  "Return the text of each match."
  (let ((text (%data string)))
    (%collecting
      (ppcre:do-matches (from to regex string nil :start start :end end)
        (%collect (%slice text from to))))))

(defun ppcre:count-matches (regex string &key (start 0) end)
  "Return how many matches there are."
  (let ((count 0))
    (%map-matches (lambda (match) (incf count)) regex string start end)
    count))

(defun ppcre:split (regex string &key (start 0) end limit with-registers-p omit-unmatched-p sharedp)
  "Return the parts of STRING between matches. Without a LIMIT, empty ones at the end are dropped."
  (let ((text (%data string)) (from start) (parts nil) (cuts (- (or limit 0) 1)))
    (%do-matches (regex string start end nil)
      (when (eq cuts 0)
        (return))
      (unless (eq (%match-end %match) from)
        (push (%slice text from (%match-start %match)) parts)
        (when with-registers-p
          (let ((groups (%group-texts %match string)))
            (setq parts (revappend (if omit-unmatched-p (remove nil groups) groups) parts))))
        (setq from (%match-end %match) cuts (- cuts 1))))
    (push (subseq string from end) parts)
    (nreverse (if (and limit (/= limit 0)) parts (member-if #'plusp parts :key #'length)))))

;;; Replacing

(defun %replacement-parts (replacement)
  "Return REPLACEMENT as a list of strings, functions, keywords and indices of groups."
  (cond ((listp replacement) replacement)
        ((and (stringp replacement) (find #\\ replacement))
         (loop for (text escape) on (ppcre:split "\\\\(\\d+|{\\d+}|[&`'\\\\])" replacement
                                                 :with-registers-p t)
                 by #'cddr
               collect text
               when escape
                 collect (case (char escape 0)
                           (#\& :match) (#\` :before-match) (#\' :after-match) (#\\ escape)
                           (t (- (parse-integer (string-trim "{}" escape)) 1)))))
        (t (list replacement))))

(defun %replacement-text (part match string start end simple-calls)
  (cond ((stringp part) part)
        ((integerp part) (or (%group-text match string (+ part 1)) ""))
        ((eq part :match) (%group-text match string 0))
        ((eq part :before-match) (subseq string start (%match-start match)))
        ((eq part :after-match) (subseq string (%match-end match) end))
        (t (let ((text (if simple-calls
                           (apply part (%group-text match string 0) (%group-texts match string))
                           (multiple-value-call part string start end (%match-values match)))))
             (if (characterp text) (string text) (%check text stringp string))))))

(defun %case-like (text match string start end)
  "Return TEXT in the case of MATCH, if that is whole words in upper, lower or capitalised case."
  (flet ((in-word-p (i)
           (and (< start i end) (every #'alphanumericp (subseq string (- i 1) (+ i 1))))))
    (let* ((old (%group-text match string 0))
           (change (find-if (lambda (change) (string= old (funcall change old)))
                            '(string-upcase string-downcase string-capitalize))))
      (if (and change (some #'both-case-p old)
               (not (in-word-p (%match-start match))) (not (in-word-p (%match-end match))))
          (funcall change text)
          text))))

(defun %regex-replace (all-p regex string replacement
                       &key (start 0) end preserve-case simple-calls element-type)
  (let ((parts (%replacement-parts replacement))
        (end (%bounds string start end))
        (text (%data string))
        (result (%object t))
        (from start)
        (found nil))
    (%do-matches (regex string start end nil)
      (%extend result text from (%match-start %match))
      (dolist (part parts)
        (let ((new (%replacement-text part %match string start end simple-calls)))
          (%add result (if preserve-case (%case-like new %match string start end) (%simple new)))))
      (setq from (%match-end %match) found t)
      (unless all-p
        (return)))
    (values (%extend result text from end) found)))

(defun ppcre:regex-replace (regex string replacement &rest options)
  "Return STRING with the first match replaced, and whether there was one."
  (apply #'%regex-replace nil regex string replacement options))

(defun ppcre:regex-replace-all (regex string replacement &rest options)
  "Return STRING with every match replaced, and whether there was one. In REPLACEMENT, \\1 is a
group, \\& the match, and \\` and \\' what is before and after it."
  (apply #'%regex-replace t regex string replacement options))

;;; Macros

(defmacro %do-matches ((regex string start end result) &body body)
  "Run BODY in a block named NIL, with %MATCH bound to each match in %STRING."
  `(let ((%regex ,regex) (%string ,string))
     (block nil
       (%map-matches (lambda (%match) ,@body) %regex %string ,start ,end)
       ,result)))

(defun %group-bindings (variables)
  "Return bindings to the groups of %MATCH. A variable may be NIL, or (function variable...)."
  (loop with number = 0
        for spec in variables
        append (loop for name in (if (consp spec) (cdr spec) (list spec))
                     for form = `(%group-text %match %string ,(incf number))
                     when name
                       collect `(,name ,(if (consp spec)
                                            `(let ((%text ,form))
                                               (and %text (funcall ,(car spec) %text)))
                                            form)))))

(defmacro ppcre:register-groups-bind (variables (regex string &key (start 0) end sharedp)
                                      &body body)
  "If REGEX matches, run BODY with VARIABLES bound to the groups."
  `(let* ((%string ,string) (%match (%first-match ,regex %string ,start ,end)))
     (when %match
       (let* ,(%group-bindings variables) ,@body))))

(defmacro ppcre:do-register-groups (variables (regex string &optional result
                                               &key (start 0) end sharedp)
                                    &body body)
  "For each match, run BODY with VARIABLES bound to the groups."
  `(%do-matches (,regex ,string ,start ,end ,result)
     (let* ,(%group-bindings variables) ,@body)))

(defmacro ppcre:do-scans ((from to starts ends regex string &optional result &key (start 0) end)
                          &body body)
  "For each match, run BODY with the four variables bound to what SCAN returns."
  `(%do-matches (,regex ,string ,start ,end ,result)
     (multiple-value-bind (,from ,to ,starts ,ends) (%match-values %match) ,@body)))

(defmacro ppcre:do-matches ((from to regex string &optional result &key (start 0) end) &body body)
  "For each match, run BODY with FROM and TO bound to its start and its end."
  `(%do-matches (,regex ,string ,start ,end ,result)
     (let ((,from (%match-start %match)) (,to (%match-end %match))) ,@body)))

(defmacro ppcre:do-matches-as-strings ((variable regex string &optional result
                                        &key (start 0) end sharedp)
                                       &body body)
  "For each match, run BODY with VARIABLE bound to its text."
  `(%do-matches (,regex ,string ,start ,end ,result)
     (let ((,variable (%group-text %match %string 0))) ,@body)))
