;;;; LOOP. The clauses are parsed into bindings and a list of steps, each a form or (%test form).
;;;; The steps are then chained into one form that is false when the loop is over:
;;;;
;;;;   (loop for i from 1 to n sum i)
;;;;   => (let* ((i 1) (#:limit n) (#:sum 0))
;;;;        (when (<= i #:limit)
;;;;          (%while (progn (setq #:sum (+ #:sum i)) (setq i (+ i 1)) (<= i #:limit))))
;;;;        #:sum)

(defvar %*clauses* nil "The words and forms yet to be parsed.")
(defvar %*bindings* nil "The loop's variables, last first. So are the next four lists.")
(defvar %*first-steps* nil "What starts the first round.")
(defvar %*next-steps* nil "What starts each later round.")
(defvar %*body* nil "The steps of the loop's body.")
(defvar %*accumulators* nil "Each accumulator as (name variable family tail).")
(defvar %*loop-result* nil)
(defvar %*loop-name* nil)
(defvar %*it* nil "The variable for the value of the nearest test, which IT refers to.")

(defmacro loop (&rest clauses)
  "Repeat forms for ever, or iterate as the clauses (FOR, COLLECT, WHILE and so on) say."
  (if (%namep (car clauses))
      (let ((%*clauses* clauses) (%*bindings* nil) (%*first-steps* nil) (%*next-steps* nil)
            (%*body* nil) (%*accumulators* nil) (%*loop-result* nil) (%*loop-name* nil))
        (%parse-loop))
      `(block nil (%while t ,@clauses))))

(defmacro loop-finish ()
  "End the innermost LOOP normally, running its FINALLY clauses."
  '(return-from %loop))

(defun %parse-loop ()
  (let ((initially nil) (finally nil)
        (finishes (%mentions-p '(loop-finish) %*clauses* '%exits)))
    (when (%word :named)
      (setq %*loop-name* (%next-form)))
    (%while %*clauses*
      (cond ((%word :for :as) (%parse-for))
            ((%word :with) (%parse-with))
            ((%word :repeat) (let* ((count (%loop-bind (%temp) (%next-form)))
                                    (steps `((%test (> (setq ,count (- ,count 1)) -1)))))
                               (%add-driver steps steps)))
            ((%word :initially) (push (%compound-forms) initially))
            ((%word :finally) (push (%compound-forms) finally))
            ((%word :while) (push `(%test ,(%next-form)) %*body*))
            ((%word :until) (push `(%test (not ,(%next-form))) %*body*))
            (t (push (%parse-action) %*body*))))
    (let ((rounds `(progn ,@(%reverse-onto initially nil)
                          (when ,(%chain %*first-steps*)
                            (%while ,(%chain (%append %*next-steps* %*body*)))))))
      `(block ,%*loop-name*
         (let* ,(%reverse-onto %*bindings* nil)
           ,(if finishes `(block %loop ,rounds (when nil (return-from %loop))) rounds)
           ,@(%reverse-onto finally (list %*loop-result*)))))))

(defun %chain (steps)
  "Return a form that runs STEPS, which are last first, and is true unless a test fails."
  (let ((forms '(t)))
    (dolist (step steps)
      (setq forms (cond ((not (eq (car step) '%test)) (cons step forms))
                        ((eq (car forms) t) (cdr step))
                        (t `((when ,(car (cdr step)) ,@forms))))))
    (%progn forms)))

;;; Parsing

(defun %word (&rest keywords)
  "If the next word has the name of one of KEYWORDS, take it and return that keyword."
  (let ((found (and (%namep (car %*clauses*)) (%memq (%keyword (car %*clauses*)) keywords))))
    (when found
      (setq %*clauses* (cdr %*clauses*))
      (car found))))

(defun %loop-error (expected)
  (%program-error "LOOP expected ~a, but ~:[its clauses ended~;found ~:*~{~s~^ ~}~]."
                  expected (subseq %*clauses* 0 (min 3 (length %*clauses*)))))

(defun %next-form ()
  (if %*clauses* (pop %*clauses*) (%loop-error "a form")))

(defun %compound-forms ()
  (unless (consp (car %*clauses*))
    (%loop-error "a form in parentheses"))
  (cons 'progn (%collecting (%while (consp (car %*clauses*)) (%collect (%next-form))))))

(defun %parse-type ()
  (cond ((%word :of-type) (%next-form))
        ((and %*clauses* (%memq (car %*clauses*) '(fixnum float t nil))) (%next-form))))

(defun %zero-of (type)
  (cond ((not type) nil)
        ((%memq (%first-atom type) '(float single-float double-float)) (%float 0))
        ((%memq (%first-atom type) '(fixnum integer number real rational unsigned-byte)) 0)))

;;; Variables

(defun %loop-bind (variable value)
  (push (list variable value) %*bindings*)
  variable)

(defun %pattern-parts (pattern form)
  "Return (variable form) for each variable in PATTERN. What is missing from FORM is NIL."
  (cond ((not pattern) nil)
        ((not (consp pattern)) (list (list pattern form)))
        (t (%append (%pattern-parts (car pattern) `(car ,form))
                    (%pattern-parts (cdr pattern) `(cdr ,form))))))

(defun %declare-pattern (pattern)
  (dolist (part (%pattern-parts pattern nil))
    (%loop-bind (car part) nil)))

(defun %assign (pattern form)
  (if (%namep pattern)
      `(setq ,pattern ,form)
      `(let ((%whole ,form))
         ,@(%map (lambda (part) (cons 'setq part)) (%pattern-parts pattern '%whole)))))

(defun %parse-with ()
  (let* ((pattern (%next-form))
         (type (%parse-type))
         (value (%loop-bind (%temp) (if (%word :=) (%next-form) (%zero-of type)))))
    (when (%word :and)
      (%parse-with))
    (setq %*bindings* (%reverse-onto (%pattern-parts pattern value) %*bindings*))))

;;; Drivers. Each parser returns (first next), and each of those is (prepare... %then assign...),
;;; so that clauses joined by AND can all look at the old values before any is changed.

(defun %add-driver (first next)
  (if %*body*
      (let ((again (%loop-bind (%temp) nil)))
        (push `(%test (if ,again
                          ,(%chain (%reverse-onto next nil))
                          (progn (setq ,again t) ,(%chain (%reverse-onto first nil)))))
              %*body*))
      (setq %*first-steps* (%reverse-onto first %*first-steps*)
            %*next-steps* (%reverse-onto next %*next-steps*))))

(defun %parse-for ()
  (let ((drivers (list (%parse-driver))))
    (%while (%word :and)
      (%word :for :as)
      (setq drivers (%append drivers (list (%parse-driver)))))
    (%add-driver (%merge-steps (%map 'car drivers))
                 (%merge-steps (%map (lambda (driver) (car (cdr driver))) drivers)))))

(defun %merge-steps (lists)
  (let ((early nil) (late nil))
    (dolist (steps lists)
      (%while (consp (car steps))
        (push (pop steps) early))
      (setq late (%reverse-onto (cdr steps) late)))
    (%reverse-onto early (%reverse-onto late nil))))

(defun %parse-driver ()
  (let ((pattern (%next-form)))
    (%parse-type)
    (cond ((%word :in) (%drive-list pattern nil))
          ((%word :on) (%drive-list pattern t))
          ((%word :across) (%drive-vector pattern))
          ((%word :=) (%drive-form pattern))
          ((%word :being) (%drive-table pattern))
          (t (%drive-range (or pattern (%temp)))))))

(defun %drive-range (variable)
  (let ((from nil) (by 1) (limit nil) (test nil) (down nil) (word nil))
    (%while (setq word (%word :from :upfrom :downfrom :to :upto :downto :below :above :by))
      (let ((value (%next-form)))
        (unless (%fixnump value)
          (setq value (%loop-bind (%temp) value)))
        (when (%memq word '(:downfrom :downto :above))
          (setq down t))
        (cond ((%memq word '(:from :upfrom :downfrom)) (setq from value))
              ((eq word :by) (setq by (if (eq value 1) 1 (%loop-bind (%temp) `(%stride ,value)))))
              (t (setq limit value test word)))))
    (unless (or from test (%namep by))
      (%loop-error "IN, ON, ACROSS, =, FROM, BELOW or BEING"))
    (%loop-bind variable (or from 0))
    (let ((tests (when test
                   `((%test (,(cond ((eq test :below) '<) ((eq test :above) '>) (down '>=) (t '<=))
                             ,variable ,limit))))))
      `((%then ,@tests) (%then (setq ,variable (,(if down '- '+) ,variable ,by)) ,@tests)))))

(defun %stride (step)
  (if (> step 0) step (%type-error step '(real (0)) 'loop)))

(defun %drive-list (pattern on)
  (let* ((rest (%loop-bind (%temp) (%next-form)))
         (next (if (%word :by) `(funcall ,(%loop-bind (%temp) (%next-form)) ,rest) `(cdr ,rest)))
         (steps `((%test ,(if on `(consp ,rest) rest))
                  ,(%assign pattern (if on rest `(car ,rest))))))
    (%declare-pattern pattern)
    `((%then ,@steps) ((setq ,rest ,next) %then ,@steps))))

(defun %drive-vector (pattern)
  (let* ((vector (%loop-bind (%temp) (%next-form)))
         (size (%loop-bind (%temp) `(%vector-length ,vector)))
         (index (%loop-bind (%temp) -1))
         (steps `(%then (%test (< (setq ,index (+ ,index 1)) ,size))
                        ,(%assign pattern `(aref ,vector ,index)))))
    (%declare-pattern pattern)
    (list steps steps)))

(defun %drive-form (pattern)
  (let* ((first (%next-form)) (next (if (%word :then) (%next-form) first)) (value (%temp)))
    (%declare-pattern pattern)
    (%loop-bind value nil)
    (%map (lambda (form) `((setq ,value ,form) %then ,(%assign pattern value))) (list first next))))

(defun %drive-table (pattern)
  (%word :each :the)
  (let* ((what (or (%word :hash-key :hash-keys :hash-value :hash-values :symbol :symbols
                          :external-symbol :external-symbols :present-symbol :present-symbols)
                   (%loop-error "HASH-KEYS or HASH-VALUES")))
         (source (if (%word :in :of) (%next-form) '*package*))
         (other (and (%word :using) (second (%next-form)))))
    (multiple-value-bind (pattern form)
        (case what
          ((:hash-key :hash-keys) (values (cons pattern other) `(%entries ,source)))
          ((:hash-value :hash-values) (values (cons other pattern) `(%entries ,source)))
          (t (values pattern `(%package-symbols ,source))))
      (push form %*clauses*)
      (%drive-list pattern nil))))

;;; The body

(defun %form-or-it ()
  (if (and %*it* (%word :it)) %*it* (%next-form)))

(defun %parse-action ()
  (let ((word nil))
    (cond ((%word :do :doing) (%compound-forms))
          ((%word :return) `(return-from ,%*loop-name* ,(%form-or-it)))
          ((%word :when :if) (%parse-conditional nil))
          ((%word :unless) (%parse-conditional t))
          ((%word :collect :collecting) (%parse-gathering '%collect))
          ((%word :append :appending) (%parse-gathering 'copy-list))
          ((%word :nconc :nconcing) (%parse-gathering 'progn))
          ((%word :sum :summing) (%parse-total nil))
          ((%word :count :counting) (%parse-total t))
          ((%word :maximize :maximizing) (%parse-extreme '>))
          ((%word :minimize :minimizing) (%parse-extreme '<))
          ((setq word (%word :always :never :thereis)) (%parse-quantifier word))
          (t (%loop-error "a keyword such as FOR, DO, COLLECT or WHEN")))))

(defun %parse-quantifier (word)
  (unless (eq word :thereis)
    (setq %*loop-result* (or %*loop-result* t)))
  (case word
    (:always `(unless ,(%next-form) (return-from ,%*loop-name* nil)))
    (:never `(when ,(%next-form) (return-from ,%*loop-name* nil)))
    (t `(let ((%found ,(%next-form))) (when %found (return-from ,%*loop-name* %found))))))

(defun %parse-actions ()
  (let ((action (%parse-action)))
    (if (%word :and) `(progn ,action ,(%parse-actions)) action)))

(defun %parse-conditional (negated)
  (let* ((test (%next-form))
         (uses-it (and (%namep (car (cdr %*clauses*))) (eq (%keyword (car (cdr %*clauses*))) :it)))
         (%*it* (and uses-it (%temp)))
         (then (%parse-actions))
         (else (and (%word :else) (%parse-actions)))
         (branches (if negated (list else then) (list then else))))
    (%word :end)
    (if uses-it
        `(let ((,%*it* ,test)) (if ,%*it* ,@branches))
        `(if ,test ,@branches))))

(defun %accumulator (family initial)
  "Parse an optional INTO. Return the variable, and a second one for the FAMILY's own use."
  (let* ((name (and (%word :into) (%next-form)))
         (type (%parse-type))
         (known (dolist (entry %*accumulators*) (when (eq (car entry) name) (return entry)))))
    (unless known
      (setq known (list name (%loop-bind (or name (%temp)) (and initial (or (%zero-of type) 0)))
                        family (%loop-bind (%temp) nil)))
      (push known %*accumulators*)
      (unless name
        (setq %*loop-result* (second known))))
    (unless (eq (third known) family)
      (%program-error "LOOP cannot accumulate in two different ways into one value."))
    (values (second known) (fourth known))))

(defun %parse-gathering (how)
  (let ((form (%form-or-it)))
    (multiple-value-bind (list tail) (%accumulator 'list nil)
      `(%let (%new) (,(if (eq how '%collect) `(cons ,form nil) `(,how ,form)))
         (progn (if ,tail (%set-cdr ,tail %new) (setq ,list %new))
                ,(if (eq how '%collect)
                     `(setq ,tail %new)
                     `(when %new (setq ,tail (last %new)))))))))

(defun %parse-total (count-p)
  (let* ((form (%form-or-it)) (total (%accumulator '+ t)))
    (if count-p `(when ,form (setq ,total (+ ,total 1))) `(setq ,total (+ ,total ,form)))))

(defun %parse-extreme (better)
  (let ((form (%form-or-it)))
    (multiple-value-bind (best started) (%accumulator 'max t)
      `(%let (%new) (,form)
         (when (or (not ,started) (,better %new ,best))
           (setq ,started t ,best %new))))))
