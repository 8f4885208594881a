;;;; CL-PPCRE's everyday functions, over regex.lisp.

(defun ppcre:create-scanner (regex &key case-insensitive-mode multi-line-mode single-line-mode
                                     extended-mode)
  "Return REGEX compiled, with the given modes."
  (%scanner regex (append (and case-insensitive-mode '(#\i)) (and multi-line-mode '(#\m))
                          (and single-line-mode '(#\s)) (and extended-mode '(#\x)))))

(defun ppcre:quote-meta-chars (string)
  "Return a regex that matches just STRING."
  (format nil "~{~:[~c~;~*~]~c~}"
          (loop for char across string append (list (%word-char-p char) #\\ char))))

(defun %matches (regex string start end limit)
  (let ((scanner (%scanner regex nil))
        (end (%bounds (%check string stringp string) start end))
        (from start)
        (match nil))
    (%collecting
      (%while (and (not (eq limit 0)) (setq match (%match scanner string start from end)))
        (%collect match)
        (setq from (max (%ref match 1) (+ (%ref match 0) 1)) limit (and limit (- limit 1)))))))

(defun %match-strings (match string)
  "Return the text of MATCH, followed by that of each group."
  (loop for (start end) on (%listed match) by #'cddr collect (and start (subseq string start end))))

(defun %match-values (match)
  (loop for (start end) on (cddr (%listed match)) by #'cddr
        collect start into starts
        collect end into ends
        finally (return (values (%ref match 0) (%ref match 1)
                                (coerce starts 'vector) (coerce ends 'vector)))))

(defun ppcre:scan (regex string &key (start 0) end)
  "Return the start and the end of the first match, and vectors of those of its groups."
  (let ((match (car (%matches regex string start end 1))))
    (and match (%match-values match))))

(defun ppcre:scan-to-strings (regex string &key (start 0) end sharedp)
  "Return the first match, and a vector of its groups."
  (let ((match (car (%matches regex string start end 1))))
    (when match
      (let ((strings (%match-strings match string)))
        (values (car strings) (coerce (cdr strings) 'vector))))))

(defun ppcre:all-matches (regex string &key (start 0) end)
  "Return the start and the end of each match, in one list."
  (mapcan (lambda (match) (list (%ref match 0) (%ref match 1)))
          (%matches regex string start end nil)))

(defun ppcre:all-matches-as-strings (regex string &key (start 0) end sharedp)
  "Return the text of each match."
  (mapcar (lambda (match) (subseq string (%ref match 0) (%ref match 1)))
          (%matches regex string start end nil)))

(defun ppcre:count-matches (regex string &key (start 0) end)
  "Return how many matches there are."
  (length (%matches regex string start end nil)))

(defun ppcre:split (regex string &key (start 0) end limit with-registers-p omit-unmatched-p sharedp)
  "Return the parts of STRING between matches. Without a LIMIT, empty ones at the end are dropped."
  (let ((from start) (parts nil) (count 1))
    (dolist (match (%matches regex string start end nil))
      (unless (or (eq (%ref match 1) from) (and limit (plusp limit) (>= count limit)))
        (push (subseq string from (%ref match 0)) parts)
        (when with-registers-p
          (dolist (group (cdr (%match-strings match string)))
            (when (or group (not omit-unmatched-p))
              (push group parts))))
        (setq from (%ref match 1) count (+ count 1))))
    (push (subseq string from end) parts)
    (reverse (if (and limit (/= limit 0)) parts (member-if #'plusp parts :key #'length)))))

(defun %replacement (template match string simple-calls)
  (let ((strings (%match-strings match string)))
    (cond ((stringp template)
           (%rewrite-matches (%matches (%replace-all "/" (%make t #\\) "//(?:(/d+|&)|/{(/d+)/}|//)")
                                       template 0 nil nil)
                             template
                             (lambda (reference)
                               (destructuring-bind (whole plain braced)
                                   (%match-strings reference template)
                                 (cond ((equal plain "&") (car strings))
                                       ((or plain braced)
                                        (or (elt strings (parse-integer (or plain braced))) ""))
                                       (t (%from whole 1)))))))
          ((consp template)
           (format nil "~{~a~}"
                   (mapcar (lambda (part) (%replacement part match string simple-calls))
                           template)))
          ((integerp template) (or (elt strings (1+ template)) ""))
          ((eq template :match) (car strings))
          (simple-calls (apply template strings))
          (t (multiple-value-call template string 0 (length string) (%match-values match))))))

(defun %rewrite-matches (matches string function &optional (start 0) end)
  (let ((result (%object t)))
    (dolist (match matches (%add result (subseq string start end)))
      (%add (%add result (subseq string start (%ref match 0))) (string (funcall function match)))
      (setq start (%ref match 1)))))

(defun %regex-replace (limit regex string template &key (start 0) end simple-calls)
  (let ((matches (%matches regex string start end limit)))
    (values (%rewrite-matches matches string
                              (lambda (match) (%replacement template match string simple-calls))
                              start end)
            (and matches t))))

(defun ppcre:regex-replace (regex string replacement &rest options)
  "Return STRING with the first match replaced, and whether there was one."
  (apply #'%regex-replace 1 regex string replacement options))

(defun ppcre:regex-replace-all (regex string replacement &rest options)
  "Return STRING with every match replaced, and whether there was one."
  (apply #'%regex-replace nil regex string replacement options))

(defun %group-bindings (variables)
  "Return bindings from the list %GROUPS. A variable may be NIL, or (function variable...)."
  (loop with index = 0
        for spec in variables
        append (loop for name in (if (consp spec) (cdr spec) (list spec))
                     for form = `(nth ,(incf index) %groups)
                     when name
                       collect `(,name ,(if (consp spec)
                                            `(and ,form (funcall ,(car spec) ,form))
                                            form)))))

(defun %each-match-form (bindings regex string start end result body)
  `(let ((%string ,string))
     (dolist (%match (%matches ,regex %string ,start ,end nil) ,result)
       (let* ((%groups (%match-strings %match %string)) ,@bindings) ,@body))))

(defmacro ppcre:register-groups-bind (variables (regex string &key (start 0) end sharedp)
                                      &body body)
  "If REGEX matches, run BODY with VARIABLES bound to the groups."
  `(let* ((%string ,string) (%match (car (%matches ,regex %string ,start ,end 1))))
     (when %match
       (let* ((%groups (%match-strings %match %string)) ,@(%group-bindings variables)) ,@body))))

(defmacro ppcre:do-register-groups (variables (regex string &optional result &key (start 0) end)
                                    &body body)
  "For each match, run BODY with VARIABLES bound to the groups."
  (%each-match-form (%group-bindings variables) regex string start end result body))

(defmacro ppcre:do-matches-as-strings ((variable regex string &optional result &key (start 0) end)
                                       &body body)
  "For each match, run BODY with VARIABLE bound to its text."
  (%each-match-form `((,variable (car %groups))) regex string start end result body))
