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

(%defrecord vector
  %match-start
  %match-end)

(defmacro %with-subject ((string start end) &body body)
  "Run BODY with %TEXT bound to the characters of STRING, and %START and %END to checked bounds."
  `(let* ((%string ,string)
          (%text (if (eq (%kind %string) t) %string (%data (%check %string stringp string))))
          (%start ,start)
          (%end (%bounds %string %start ,end)))
     ,@body))

(defmacro %when-match ((regex string start end) &body body)
  "If REGEX matches, run BODY as %WITH-SUBJECT does, with %MATCH bound to the match."
  `(let ((%scanner (%scanner ,regex)))
     (%with-subject (,string ,start ,end)
       (let ((%match (car (%matches %scanner %text %start %start %end 1))))
         (when %match ,@body)))))

(defmacro %do-matches ((regex string start end batch &optional result) &body body)
  "Like %WHEN-MATCH, for each match, in a block named NIL. They are found BATCH at a time."
  `(let ((%scanner (%scanner ,regex)))
     (%with-subject (,string ,start ,end)
       (let ((%from %start))
         (block nil
           (%while %from
             (let* ((%found (%matches %scanner %text %start %from %end ,batch))
                    (%more (eq (length %found) ,batch))
                    (%match nil))
               (%while %found           ; a hot path
                 (setq %match (car %found) %found (cdr %found))
                 ,@body)
               (setq %from (and %more (max (%match-end %match) (+ (%match-start %match) 1))))))
           ,result)))))

(defun %group-text (match text number)
  "Return the text of a group, or NIL. Group 0 is the whole match."
  (let ((at (* 2 number)))
    (cond ((>= at (%size match)) (error "The regex has no group ~d." number))
          ((%ref match at) (%slice text (%ref match at) (%ref match (+ at 1)))))))

(defun %group-texts (match text)
  (loop for number from 1 below (%floor (%size match) 2) collect (%group-text match text number)))

(defun %match-values (match)
  (let ((starts (%object nil)) (ends (%object nil)))
    (loop for at from 2 below (%size match) by 2
          do (%push (%ref match at) starts)
             (%push (%ref match (+ at 1)) ends))
    (values (%match-start match) (%match-end match) starts ends)))

(defun ppcre:scan (regex string &key (start 0) end)
  "Return the start and the end of the first match, and vectors of those of its groups."
  (%when-match (regex string start end)
    (%match-values %match)))

(defun ppcre:scan-to-strings (regex string &key (start 0) end sharedp)
  "Return the first match, and a vector of its groups."
  (%when-match (regex string start end)
    (values (%group-text %match %text 0) (%list-to-object nil (%group-texts %match %text)))))

(defun ppcre:all-matches (regex string &key (start 0) end)
  "Return the start and the end of each match, in one list."
  (%collecting
    (%do-matches (regex string start end 64)
      (%collect (%match-start %match))
      (%collect (%match-end %match)))))

(defun ppcre:all-matches-as-strings (regex string &key (start 0) end sharedp)
  "Return the text of each match."
  (%collecting
    (%do-matches (regex string start end 64)
      (%collect (%slice %text (%match-start %match) (%match-end %match))))))

(defun ppcre:count-matches (regex string &key (start 0) end)
  "Return how many matches there are."
  (let ((count 0))
    (%do-matches (regex string start end 64 count)
      (incf count))))

(defun ppcre:split (regex string &key (start 0) end limit with-registers-p omit-unmatched-p sharedp)
  "Return the parts of STRING between matches. Without a LIMIT, empty ones at the end are dropped."
  (let ((parts (if (and (not limit) (eq (%kind regex) t) (eq (%size regex) 1)
                        (%scan-past "^$.|?*+()[\\" regex 0 1)) ; one plain character, as is usual
                   (%with-subject (string start end)
                     (nreverse (%split-at regex %text %start %end)))
                   (%parts-backwards regex string start end (- (or limit 0) 1)
                                     with-registers-p omit-unmatched-p))))
    (when (eq (or limit 0) 0)
      (loop while (and parts (eq (length (first parts)) 0)) do (pop parts)))
    (nreverse parts)))

(defun %parts-backwards (regex string start end cuts with-registers-p omit-unmatched-p)
  (let ((from start) (parts nil))
    (%do-matches (regex string start end 64)
      (when (eq cuts 0)
        (return))
      (unless (eq (%match-end %match) from)
        (push (%slice %text from (%match-start %match)) parts)
        (when with-registers-p
          (let ((groups (%group-texts %match %text)))
            (setq parts (revappend (if omit-unmatched-p (remove nil groups) groups) parts))))
        (setq from (%match-end %match) cuts (- cuts 1))))
    (cons (subseq string from end) parts)))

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
  (cond ((%fixnump part) (or (%group-text match string (+ part 1)) ""))
        ((stringp part) (%simple part))
        ((eq part :match) (%group-text match string 0))
        ((eq part :before-match) (subseq string start (%match-start match)))
        ((eq part :after-match) (subseq string (%match-end match) end))
        (t (let ((text (if simple-calls
                           (apply part (%group-text match string 0) (%group-texts match string))
                           (multiple-value-call part string start end (%match-values match)))))
             (if (characterp text) (string text) (%simple (%check text stringp string)))))))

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
  (let ((parts (%replacement-parts replacement)) (result (%object t)) (from start) (found nil))
    (%do-matches (regex string start end (if all-p 64 1))
      (%extend result %text from (%match-start %match))
      (dolist (part parts)
        (let ((new (if (eq (%kind part) t)
                       part
                       (%replacement-text part %match %text %start %end simple-calls))))
          (%add result (if preserve-case (%case-like new %match %text %start %end) new))))
      (setq from (%match-end %match) found t)
      (unless all-p
        (return)))
    (values (%add result (subseq string from end)) found)))

(defun ppcre:regex-replace (regex string replacement &rest options)
  "Return STRING with the first match replaced, and whether there was one."
  (apply #'%regex-replace nil regex string replacement options))

(defun ppcre:regex-replace-all (regex string replacement &rest options)
  "Return STRING with every match replaced, and whether there was one. In REPLACEMENT, \\1 is a
group, \\& the match, and \\` and \\' what is before and after it."
  (apply #'%regex-replace t regex string replacement options))

;;; Macros. Their bodies may leave early, so they look for one match at a time.

(defun %group-bindings (variables)
  "Return bindings to the groups of %MATCH. A variable may be NIL, or (function variable...)."
  (loop with number = 0
        for spec in variables
        append (loop for name in (if (consp spec) (cdr spec) (list spec))
                     for form = `(%group-text %match %text ,(incf number))
                     when name
                       collect `(,name ,(if (consp spec)
                                            `(let ((%group ,form))
                                               (and %group (funcall ,(car spec) %group)))
                                            form)))))

(defmacro ppcre:register-groups-bind (variables (regex string &key (start 0) end sharedp)
                                      &body body)
  "If REGEX matches, run BODY with VARIABLES bound to the groups."
  `(%when-match (,regex ,string ,start ,end)
     (let* ,(%group-bindings variables) ,@body)))

(defmacro ppcre:do-register-groups (variables (regex string &optional result
                                               &key (start 0) end sharedp)
                                    &body body)
  "For each match, run BODY with VARIABLES bound to the groups."
  `(%do-matches (,regex ,string ,start ,end 1 ,result)
     (let* ,(%group-bindings variables) ,@body)))

(defmacro ppcre:do-scans ((from to starts ends regex string &optional result &key (start 0) end)
                          &body body)
  "For each match, run BODY with the four variables bound to what SCAN returns."
  `(%do-matches (,regex ,string ,start ,end 1 ,result)
     (multiple-value-bind (,from ,to ,starts ,ends) (%match-values %match) ,@body)))

(defmacro ppcre:do-matches ((from to regex string &optional result &key (start 0) end) &body body)
  "For each match, run BODY with FROM and TO bound to its start and its end."
  `(%do-matches (,regex ,string ,start ,end 1 ,result)
     (let ((,from (%match-start %match)) (,to (%match-end %match))) ,@body)))

(defmacro ppcre:do-matches-as-strings ((variable regex string &optional result
                                        &key (start 0) end sharedp)
                                       &body body)
  "For each match, run BODY with VARIABLE bound to its text."
  `(%do-matches (,regex ,string ,start ,end 1 ,result)
     (let ((,variable (%group-text %match %text 0))) ,@body)))
